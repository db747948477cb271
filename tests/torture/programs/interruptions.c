// The program's own signals end its calls exactly when they would have without a profiler.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "case.h"
#include "machine.h"

static atomic_int handled;

static void count(int number, siginfo_t* info, void* context) { ++handled; }

static void alarm_in(int first_us, int then_us) {
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, then_us}, {0, first_us}}, NULL) == 0);
}

// A second alarm ends a call that has wrongly gone on.
CASE(one_handler_ends_sigsuspend) {
  const sigset_t alarm = only(SIGALRM);
  const sigset_t none = {0};
  // Blocked in its own handler and outside the call, the signal is handled once in each call.
  set_handler(SIGALRM, count, 0);
  CHECK(sigprocmask(SIG_BLOCK, &alarm, NULL) == 0);
  alarm_in(100, 100);
  REPEAT_FOR_MS(1000) {
    handled = 0;
    spin_us(rand() % 100);
    CHECK(sigsuspend(&none) == -1 && errno == EINTR && handled == 1);
  }
  alarm_in(0, 0);
}

static int pipe_ends[2];

static long sleeps_before_read;

static long own_sleeps(void) {
  struct rusage usage;
  CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
  return usage.ru_nvcsw;
}

// A handler for a call that will start again finds it wound back to the instruction that makes it.
static void check_call_ends(int number, siginfo_t* info, void* context) {
  handled += is_wound_back(context, SYS_read, own_sleeps() != sleeps_before_read);
}

static long read_a_byte(void) {
  char byte;
  sleeps_before_read = own_sleeps();
  return direct_call(SYS_read, pipe_ends[0], (long)&byte, 1, 0);
}

CASE(a_handler_without_sa_restart_ends_read) {
  CHECK(pipe(pipe_ends) == 0);
  set_handler(SIGALRM, check_call_ends, 0);
  alarm_in(200, 200);
  REPEAT_FOR_MS(1000) {
    spin_us(rand() % 100);
    CHECK(read_a_byte() == -EINTR && handled == 0);
  }
  alarm_in(0, 0);
}

CASE(a_handler_without_sa_restart_ends_no_call_that_would_not_wait) {
  const int file = open(program_path, O_RDONLY);
  CHECK(file >= 0 && pipe(pipe_ends) == 0);
  set_handler(SIGALRM, count, 0);
  alarm_in(200, 200);
  REPEAT_FOR_MS(300) {
    char byte = 0;
    CHECK(pread(file, &byte, 1, 0) == 1 && write(pipe_ends[1], &byte, 1) == 1 && read(pipe_ends[0], &byte, 1) == 1);
  }
  alarm_in(0, 0);
}

static void wait_in_epoll(void) {
  const int epoll = epoll_create1(0);
  struct epoll_event event;
  CHECK(epoll_wait(epoll, &event, 1, 20) == 0);
  close(epoll);
}

static void receive_while_a_thread_waits(int number) {
  const pid_t parent = getpid();
  in_background(wait_in_epoll);
  CHECK(pipe(pipe_ends) == 0);
  const pid_t child = fork();
  if (child == 0) {
    CHECK(read_a_byte() == 1);
    REPEAT_FOR_MS(300) CHECK(kill(parent, number) == 0 && usleep(200) == 0);
    _exit(0);
  }
  CHECK(write(pipe_ends[1], "", 1) == 1);
  REPEAT_FOR_MS(300) compute();
  CHECK(wait_for(child) == 0);
}

CASE(signals_ignored_by_default_wake_nobody) { receive_while_a_thread_waits(SIGWINCH); }

CASE(ignored_signals_wake_nobody) {
  signal(SIGHUP, SIG_IGN);
  receive_while_a_thread_waits(SIGHUP);
}

static void check_mask_of_call(int number, siginfo_t* info, void* context) {
  CHECK(is_blocked(SIGHUP) && !is_blocked(SIGTERM));
  ++handled;
}

CASE(handlers_get_the_mask_of_sigsuspend) {
  sigset_t outside = all_signals();
  const sigset_t inside = only(SIGHUP);
  sigdelset(&outside, SIGHUP);
  set_handler(SIGUSR1, check_mask_of_call, SA_ONSTACK);
  set_handler(SIGUSR2, check_mask_of_call, SA_ONSTACK);
  CHECK(sigprocmask(SIG_SETMASK, &outside, NULL) == 0 && raise(SIGUSR1) == 0 && raise(SIGUSR2) == 0);
  CHECK(sigsuspend(&inside) == -1 && handled == 2);
}

static void compute_where_handlers_cannot_return(void) {
  struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){4, steps}) == 0);
  spin_us(kWorkUs);
}

CASE(sandbox_that_refuses_sigreturn) { CHECK(status_of_child(compute_where_handlers_cannot_return) == 0); }
