// Ways to start and end processes and threads.
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "case.h"

static void start_short_thread(void) { join(start_thread_with(working_thread, NULL)); }

static void* brief_thread(void* unused) {
  compute();
  return unused;
}

static void churn_threads(void) { join(start_thread_with(brief_thread, NULL)); }

CASE(fork_from_a_threaded_parent) {
  in_background(compute);
  in_background(churn_threads);
  REPEAT_FOR_MS(200) CHECK(status_of_child(compute) == 0);
  CHECK(status_of_child(work_in_child) == 0);
  CHECK(status_of_child(start_short_thread) == 0);
}

static void fork_briefly(void) { CHECK(status_of_child(compute) == 0); }

static void* fork_working_child(void* unused) {
  CHECK(status_of_child(work_in_child) == 0);
  return unused;
}

CASE(fork_from_several_threads) {
  for (int i = 0; i < 3; ++i) in_background(fork_briefly);
  join(start_thread_with(fork_working_child, NULL));
  REPEAT_FOR_MS(200) fork_briefly();
}

static void fork_in_handler(int number, siginfo_t* info, void* context) {
  const pid_t child = _Fork();
  if (child == 0) _exit(3);
  CHECK(wait_for(child) == 3);
}

// None of these runs pthread_atfork handlers.
CASE(fork_without_handlers) {
  set_handler(SIGUSR1, fork_in_handler, 0);
  REPEAT_FOR_MS(100) {
    raise(SIGUSR1);
    const pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
      spin_us(1000);
      exit(4);
    }
    CHECK(wait_for(child) == 4);
  }
}

// A vfork child shares its parent's memory, but not its handlers or its mask.
CASE(vfork) {
  in_background(compute);
  set_handler(SIGURG, fork_in_handler, 0);
  const sigset_t all = all_signals();
  REPEAT_FOR_MS(200) {
    const pid_t child = vfork();
    if (child == 0) {
      signal(SIGURG, SIG_IGN);
      sigprocmask(SIG_SETMASK, &all, NULL);
      execl("/bin/true", "true", NULL);
      _exit(1);
    }
    CHECK(wait_for(child) == 0);
  }
  struct sigaction action;
  CHECK(sigaction(SIGURG, NULL, &action) == 0 && action.sa_sigaction == fork_in_handler && !is_blocked(SIGURG));
}

CASE(vfork_then_failed_exec) {
  REPEAT_FOR_MS(100) {
    const pid_t child = vfork();
    if (child == 0) {
      execl("/no/such/program", "program", NULL);
      _exit(errno);
    }
    CHECK(wait_for(child) == ENOENT);
  }
}

CASE(daemon_by_double_fork) {
  int done[2];
  CHECK(pipe(done) == 0);
  const pid_t child = fork();
  if (child == 0) {
    CHECK(setsid() > 0);
    if (fork() != 0) _exit(0);
    CHECK(chdir("/") == 0 && dup2(done[1], STDIN_FILENO) == STDIN_FILENO);
    closefrom(3);
    work_in_child();
    exit(0);
  }
  close(done[1]);
  char byte;
  CHECK(wait_for(child) == 0 && read(done[0], &byte, 1) == 0);
}

// The command itself is gone before the daemon does its work.
CASE(daemon_outlives_the_command) {
  CHECK(daemon(0, 1) == 0);
  for (int i = 0; i < 5; ++i) spin_us(kWorkUs);
}

CASE(no_children_but_its_own) {
  const sigset_t child_signal = only(SIGCHLD);
  CHECK(sigprocmask(SIG_BLOCK, &child_signal, NULL) == 0);
  start_short_thread();
  CHECK(waitpid(-1, NULL, __WALL) == -1 && errno == ECHILD);
  sigset_t pending;
  CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGCHLD));
}

CASE(underscore_exit) {
  in_background(compute);
  work_at_end();
  _exit(0);
}

static void exit_amid_threads(void) {
  in_background(compute);
  in_background(churn_threads);
  spin_us(rand() % 2000);
  exit(5);
}

CASE(exit_while_threads_run) {
  REPEAT_FOR_MS(300) {
    srand(now_us());
    CHECK(status_of_child(exit_amid_threads) == 5);
  }
  in_background(compute);
  in_background(churn_threads);
  atexit(work_at_end);
  exit(0);
}

static void* exit_from_here(void* unused) {
  work_in_thread();
  exit(0);
}

CASE(exit_from_another_thread) {
  start_thread_with(exit_from_here, NULL);
  for (;;) compute();
}

static void* outlive_main(void* main_thread) {
  join((pthread_t)main_thread);
  work_in_thread();
  CHECK(status_of_child(work_in_child) == 0);
  return NULL;
}

CASE(main_leaves_by_pthread_exit) {
  atexit(work_in_handler);
  start_thread_with(outlive_main, (void*)pthread_self());
  pthread_exit(NULL);
}

static void leave_by_pthread_exit(void) { pthread_exit(NULL); }
static void leave_by_system_call(void) { syscall(SYS_exit, 6); }

CASE(only_thread_leaves) {
  CHECK(status_of_child(leave_by_pthread_exit) == 0);
  CHECK(status_of_child(leave_by_system_call) == 6);
}

static void* wait_to_be_cancelled(void* asynchronous) {
  if (asynchronous) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (;;) asynchronous ? compute() : (void)pause();
  return NULL;
}

CASE(cancelled_threads) {
  intptr_t round = 0;
  REPEAT_FOR_MS(300) {
    const pthread_t thread = start_thread_with(wait_to_be_cancelled, (void*)(++round % 2));
    spin_us(rand() % 500);
    void* result = NULL;
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
  }
  start_short_thread();
}

static void destroy_slowly(void* value) { work_in_handler(); }

static void* set_key(void* key) {
  pthread_setspecific(*(pthread_key_t*)key, key);
  pthread_exit(NULL);
}

CASE(work_in_thread_destructors) {
  pthread_key_t key;
  CHECK(pthread_key_create(&key, destroy_slowly) == 0);
  join(start_thread_with(set_key, &key));
}

static int c11_thread(void* unused) {
  work_in_thread();
  return -7;
}

CASE(c11_threads) {
  thrd_t thread;
  int result = 0;
  CHECK(thrd_create(&thread, c11_thread, NULL) == thrd_success && thrd_join(thread, &result) == thrd_success);
  CHECK(result == -7);
}

static void on_timer_thread(union sigval done) {
  work_in_thread();
  sem_post(done.sival_ptr);
}

// libc starts these threads without going through pthread_create's symbol.
CASE(threads_started_by_libc) {
  sem_t done;
  sem_init(&done, 0, 0);
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &done};
  event.sigev_notify_function = on_timer_thread;
  timer_t timer;
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  for (int i = 0; i < 3; ++i) {
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL) == 0);
    CHECK(sem_wait(&done) == 0);
  }
}

static void crash(void) {
  work_in_child();
  *(volatile char*)(map_guarded(kPage) - 1) = 0;
}

CASE(children_that_die) {
  CHECK(status_of_child(crash) == 128 + SIGSEGV);
  CHECK(status_of_child(abort) == 128 + SIGABRT);
}

CASE(child_stopped_and_continued) {
  const pid_t child = fork();
  if (child == 0) {
    raise(SIGSTOP);
    work_in_child();
    _exit(0);
  }
  int status = 0;
  CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status) && kill(child, SIGCONT) == 0);
  CHECK(wait_for(child) == 0);
}

CASE(chdir) {
  CHECK(chdir("/proc") == 0);
  start_short_thread();
  exec_case("after_exec");
}
