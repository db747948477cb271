// A program that uses one of the signals that profilers like gets all of its own and no others.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "case.h"
#include "machine.h"

// A case that runs once for each signal, as `number`.
#define SIGNAL_CASE(name)                \
  static void name(int number);          \
  CASE(name) { with_each_signal(name); } \
  static void name(int number)

enum { kQuietUs = 10000 };  // Long enough for samples from any source.

static atomic_int received;
static atomic_int last_code;
static atomic_int last_value;
static atomic_int last_thread;

static void count(int number, siginfo_t* info, void* context) {
  last_code = info->si_code;
  last_value = info->si_value.sival_int;
  last_thread = gettid();
  ++received;
}

static void change_mask(int how, int number) {
  const sigset_t set = only(number);
  CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

static bool is_pending(int number) {
  sigset_t set;
  CHECK(sigpending(&set) == 0);
  return sigismember(&set, number);
}

static void with_each_signal(void (*run)(int number)) {
  const int numbers[] = {SIGURG, SIGPROF, SIGTRAP};
  for (int i = 0; i < 3; ++i) {
    printf("SIG%s\n", sigabbrev_np(numbers[i]));
    received = 0;
    set_handler(numbers[i], count, SA_RESTART);
    run(numbers[i]);
    change_mask(SIG_UNBLOCK, numbers[i]);
  }
}

SIGNAL_CASE(handler_sees_no_samples) {
  spin_us(kWorkUs);
  CHECK(received == 0);
  struct sigaction action;
  CHECK(sigaction(number, NULL, &action) == 0 && action.sa_sigaction == count);
  CHECK((action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER)) == (SA_SIGINFO | SA_RESTART));
  CHECK(!sigismember(&action.sa_mask, SIGINT));
}

SIGNAL_CASE(sent_by_raise_kill_and_sigqueue) {
  int sent = 0;
  REPEAT_FOR_MS(100) {
    CHECK(raise(number) == 0 && received == ++sent && last_code == SI_TKILL);
    spin_us(10);
    CHECK(kill(getpid(), number) == 0 && received == ++sent && last_code == SI_USER);
    CHECK(sigqueue(getpid(), number, (union sigval){.sival_int = sent}) == 0);
    CHECK(last_value == sent && last_code == SI_QUEUE);
    CHECK(received == ++sent);
  }
}

static sem_t answered;

static void answer(int number, siginfo_t* info, void* context) {
  ++received;
  sem_post(&answered);
}

static void* compute_until_stopped(void* stop) {
  while (!*(atomic_bool*)stop) compute();
  return NULL;
}

// The kernel merges a signal with a pending one of the same number, such as a sample's.
SIGNAL_CASE(sent_by_another_thread_and_never_lost) {
  set_handler(number, answer, 0);
  sem_init(&answered, 0, 0);
  atomic_bool stop = false;
  const pthread_t target = start_thread_with(compute_until_stopped, &stop);
  int sent = 0;
  REPEAT_FOR_MS(number == SIGURG ? 600 : 150) {
    spin_us(rand() % 20);
    CHECK(pthread_kill(target, number) == 0);
    CHECK(sem_clockwait(&answered, CLOCK_MONOTONIC, &(struct timespec){now_us() / 1000000 + 10}) == 0);
    CHECK(received == ++sent);
  }
  stop = true;
  join(target);
}

// The handler asks for all that Go's does, and must not be taken for it.
CASE(sigurg_sent_to_a_thread_that_is_just_starting) {
  const struct sigaction action = {
      .sa_sigaction = answer, .sa_mask = all_signals(), .sa_flags = SA_SIGINFO | SA_ONSTACK};
  CHECK(sigaction(SIGURG, &action, NULL) == 0 && sem_init(&answered, 0, 0) == 0);
  int sent = 0;
  REPEAT_FOR_MS(400) {
    atomic_bool stop = false;
    const pthread_t target = start_thread_with(compute_until_stopped, &stop);
    spin_us(rand() % 200);
    CHECK(pthread_kill(target, SIGURG) == 0);
    CHECK(sem_clockwait(&answered, CLOCK_MONOTONIC, &(struct timespec){now_us() / 1000000 + 10}) == 0);
    stop = true;
    join(target);
    CHECK(received == ++sent);
  }
}

SIGNAL_CASE(sent_by_another_process) {
  int sent = 0;
  REPEAT_FOR_MS(100) {
    const pid_t child = fork();
    if (child == 0) _exit(kill(getppid(), number));
    ++sent;
    SPIN_UNTIL(received == sent);
    CHECK(last_code == SI_USER && wait_for(child) == 0);
  }
}

SIGNAL_CASE(sent_by_its_own_timer) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number, .sigev_value.sival_int = 42};
  timer_t timer;
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  int sent = 0;
  REPEAT_FOR_MS(100) {
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 137000}, NULL) == 0);
    ++sent;
    SPIN_UNTIL(received == sent);
    CHECK(last_code == SI_TIMER && last_value == 42);
  }
  CHECK(timer_delete(timer) == 0);
}

// These carry the same codes as a perf clock's signals.
SIGNAL_CASE(sent_by_its_own_descriptor) {
  int ends[2];
  CHECK(pipe(ends) == 0 && fcntl(ends[0], F_SETOWN, getpid()) == 0 && fcntl(ends[0], F_SETSIG, number) == 0);
  CHECK(fcntl(ends[0], F_SETFL, O_ASYNC) == 0);
  int sent = 0;
  REPEAT_FOR_MS(50) {
    char byte = 0;
    CHECK(write(ends[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1 && received == ++sent);
    spin_us(20);
  }
  close(ends[0]);
  close(ends[1]);
}

CASE(sigurg_for_out_of_band_data) {
  set_handler(SIGURG, count, SA_RESTART);
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && fcntl(ends[0], F_SETOWN, getpid()) == 0);
  for (int sent = 1; sent <= 50; ++sent) {
    char byte = 0;
    if (send(ends[1], &byte, 1, MSG_OOB) != 1) skip("no out-of-band data on local sockets");
    SPIN_UNTIL(received == sent);
    CHECK(recv(ends[0], &byte, 1, MSG_OOB) == 1);
    spin_us(500);
  }
  CHECK(received == 50);
}

CASE(sigprof_from_its_own_itimer) {
  struct itimerval timer;
  CHECK(getitimer(ITIMER_PROF, &timer) == 0 && !timerisset(&timer.it_value));
  set_handler(SIGPROF, count, 0);
  for (int sent = 1; sent <= 10; ++sent) {
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 2000}, NULL) == 0);
    SPIN_UNTIL(received >= sent);
    spin_us(3000);
    CHECK(received == sent);
  }
}

static void count_breakpoint(int number, siginfo_t* info, void* context) {
  count(number, info, context);
  step_over_breakpoint(context);
}

CASE(sigtrap_from_breakpoints) {
  set_handler(SIGTRAP, count_breakpoint, 0);
  int sent = 0;
  REPEAT_FOR_MS(100) {
    hit_breakpoint();
    CHECK(received == ++sent);
    spin_us(10);
  }
}

SIGNAL_CASE(held_while_blocked) {
  change_mask(SIG_BLOCK, number);
  spin_us(kQuietUs);
  CHECK(is_blocked(number) && !is_pending(number));
  CHECK(raise(number) == 0);
  spin_us(kQuietUs);
  CHECK(received == 0 && is_pending(number));
  change_mask(SIG_UNBLOCK, number);
  CHECK(received == 1 && last_code == SI_TKILL && !is_pending(number));
}

CASE(sampled_while_its_own_sigurg_is_pending) {
  change_mask(SIG_BLOCK, SIGURG);
  CHECK(raise(SIGURG) == 0);
}

static void* take_one_signal(void* number) {
  change_mask(SIG_UNBLOCK, (intptr_t)number);
  SPIN_UNTIL(received == 1);
  CHECK(last_thread == gettid());
  return NULL;
}

SIGNAL_CASE(delivered_to_the_thread_that_allows_it) {
  change_mask(SIG_BLOCK, number);
  REPEAT_FOR_MS(50) {
    received = 0;
    const pthread_t thread = start_thread_with(take_one_signal, (void*)(intptr_t)number);
    spin_us(rand() % 300);
    CHECK(kill(getpid(), number) == 0);
    join(thread);
  }
}

SIGNAL_CASE(taken_by_sigwait) {
  const sigset_t set = only(number);
  change_mask(SIG_BLOCK, number);
  siginfo_t info;
  int taken = 0;
  spin_us(kQuietUs);
  CHECK(sigtimedwait(&set, &info, &(struct timespec){0, 1000000}) == -1 && errno == EAGAIN);
  CHECK(raise(number) == 0);
  spin_us(kQuietUs);
  CHECK(sigwait(&set, &taken) == 0 && taken == number && kill(getpid(), number) == 0);
  spin_us(kQuietUs);
  CHECK(sigwaitinfo(&set, &info) == number && info.si_code == SI_USER && info.si_pid == getpid());
  CHECK(received == 0 && !is_pending(number));
}

static void* wait_for_signal(void* number) {
  const sigset_t set = only((intptr_t)number);
  CHECK(sigtimedwait(&set, NULL, &(struct timespec){10}) == (intptr_t)number);
  return NULL;
}

SIGNAL_CASE(taken_by_sigwait_in_another_thread) {
  change_mask(SIG_BLOCK, number);
  REPEAT_FOR_MS(50) {
    const pthread_t thread = start_thread_with(wait_for_signal, (void*)(intptr_t)number);
    spin_us(rand() % 300);
    CHECK(kill(getpid(), number) == 0);
    join(thread);
  }
  CHECK(received == 0);
}

static uint64_t swap_mask_directly(uint64_t mask) {
  uint64_t before = 0;
  CHECK(direct_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, (long)&before, sizeof mask) == 0);
  return before;
}

// With every signal really blocked in this thread, the new one meets it in its first instructions.
SIGNAL_CASE(blocked_in_a_thread_that_is_just_starting) {
  change_mask(SIG_BLOCK, number);
  for (int round = 0; round < 50; ++round) {
    const pthread_t thread = start_thread_with(wait_for_signal, (void*)(intptr_t)number);
    const uint64_t before = swap_mask_directly(UINT64_MAX);
    CHECK(kill(getpid(), number) == 0);
    join(thread);
    swap_mask_directly(before);
  }
  CHECK(received == 0);
}

SIGNAL_CASE(taken_by_signalfd) {
  const sigset_t set = only(number);
  change_mask(SIG_BLOCK, number);
  struct pollfd signals = {signalfd(-1, &set, SFD_NONBLOCK), POLLIN};
  struct signalfd_siginfo info;
  for (int round = 0; round < 2; ++round) {
    spin_us(kQuietUs);
    CHECK(read(signals.fd, &info, sizeof info) == -1 && errno == EAGAIN);
    CHECK((round == 0 ? kill(getpid(), number) : raise(number)) == 0);
    spin_us(kQuietUs);
    CHECK(poll(&signals, 1, 10000) == 1 && read(signals.fd, &info, sizeof info) == sizeof info);
    CHECK(info.ssi_signo == (uint32_t)number && info.ssi_pid == (uint32_t)getpid());
  }
  close(signals.fd);
  change_mask(SIG_UNBLOCK, number);
  CHECK(received == 0);
}

SIGNAL_CASE(let_in_by_sigsuspend_and_ppoll) {
  const sigset_t none = {0};
  change_mask(SIG_BLOCK, number);
  CHECK(raise(number) == 0);
  spin_us(kQuietUs);
  CHECK(ppoll(NULL, 0, &(struct timespec){10}, &none) == -1 && errno == EINTR && received == 1);
  CHECK(is_blocked(number) && kill(getpid(), number) == 0);
  spin_us(kQuietUs);
  CHECK(sigsuspend(&none) == -1 && errno == EINTR && received == 2 && is_blocked(number));
}

static void* signal_until_stopped(void* number) {
  while (received < 1000000) {
    kill(getpid(), (intptr_t)number);
    usleep(1000);
  }
  return NULL;
}

SIGNAL_CASE(interrupts_a_read_without_sa_restart) {
  set_handler(number, count, 0);
  int ends[2];
  char byte;
  CHECK(pipe(ends) == 0);
  const pthread_t sender = start_thread_with(signal_until_stopped, (void*)(intptr_t)number);
  CHECK(read(ends[0], &byte, 1) == -1 && errno == EINTR);
  received = 1000000;
  join(sender);
}

SIGNAL_CASE(reset_after_one_use) {
  set_handler(number, count, SA_RESETHAND);
  spin_us(kQuietUs);
  CHECK(received == 0 && raise(number) == 0 && received == 1);
  spin_us(kQuietUs);
  CHECK(signal(number, SIG_IGN) == SIG_DFL && raise(number) == 0 && received == 1);
}

static void raise_again_inside(int number, siginfo_t* info, void* context) {
  CHECK(is_blocked(number) && is_blocked(SIGUSR1) && !is_blocked(SIGUSR2));
  if (++received > 1) return;
  CHECK(raise(number) == 0);
  work_in_handler();
  CHECK(received == 1);
}

SIGNAL_CASE(blocked_inside_its_handler) {
  const struct sigaction action = {
      .sa_sigaction = raise_again_inside, .sa_mask = only(SIGUSR1), .sa_flags = SA_SIGINFO};
  CHECK(sigaction(number, &action, NULL) == 0 && raise(number) == 0 && received == 2 && !is_blocked(number));
}

static sigjmp_buf landing;

static void jump_out(int number, siginfo_t* info, void* context) { siglongjmp(landing, 1); }

SIGNAL_CASE(handler_left_by_siglongjmp) {
  set_handler(number, jump_out, 0);
  const int64_t end = now_us() + 50000;
  while (now_us() < end) {
    if (sigsetjmp(landing, 1) == 0) CHECK(raise(number) != 0);
    CHECK(!is_blocked(number));
    spin_us(20);
  }
}
