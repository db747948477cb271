// Programs that reset, ignore or block every signal. They see what they set, and are still sampled.
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "case.h"

static void block_everything(void) {
  const sigset_t all = all_signals();
  CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
}

static void print_signal_state(void) {
  printf("signals:");
  for (int number = 1; number < SIGPWR; ++number) {  // A host of the library spares that one.
    struct sigaction action;
    CHECK(sigaction(number, NULL, &action) == 0);
    const char* handler = action.sa_handler == SIG_DFL ? "" : action.sa_handler == SIG_IGN ? " ignored" : " handled";
    if (*handler || is_blocked(number)) printf(" %d%s%s,", number, handler, is_blocked(number) ? " blocked" : "");
  }
  puts("");
}

UNLISTED_CASE(print_signal_state) {
  print_signal_state();
  work_in_child();
}

CASE(starts_with_default_handlers) {
  print_signal_state();
  stack_t stack;
  CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
}

CASE(resets_every_handler) {
  for (int number = 1; number < NSIG; ++number) {
    if (!is_spared(number)) signal(number, SIG_DFL);
  }
  join(start_thread_with(working_thread, NULL));
}

CASE(ignores_every_signal) {
  for (int number = 1; number < NSIG; ++number) {
    if (!is_spared(number)) sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  }
  join(start_thread_with(working_thread, NULL));
  CHECK(raise(SIGURG) == 0);
}

static void unexpected(int number) { fail(__FILE_NAME__, __LINE__, "a signal that nobody sent"); }

CASE(handles_every_signal) {
  for (int number = 1; number < NSIG; ++number) {
    if (!is_spared(number)) (number % 2 ? sysv_signal : signal)(number, unexpected);
  }
  join(start_thread_with(working_thread, NULL));
}

CASE(blocks_everything_and_sigwaits) {
  block_everything();
  in_background(compute);
  join(start_thread_with(working_thread, NULL));
  const sigset_t all = all_signals();
  REPEAT_FOR_MS(100) {
    int number = 0;
    compute();
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 500}, NULL) == 0);
    CHECK(sigwait(&all, &number) == 0 && number == SIGALRM && kill(getpid(), SIGTERM) == 0);
    compute();
    CHECK(sigwait(&all, &number) == 0 && number == SIGTERM);
  }
  sigset_t pending;
  CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
}

static void* work_blocked(void* unused) {
  print_signal_state();
  return working_thread(unused);
}

static void* block_then_work(void* unused) {
  const sigset_t all = all_signals();
  CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
  return work_blocked(unused);
}

CASE(thread_blocks_everything) {
  join(start_thread_with(block_then_work, NULL));
  print_signal_state();
}

CASE(thread_inherits_a_full_mask) {
  block_everything();
  join(start_thread_with(work_blocked, NULL));
  CHECK(status_of_child(case_print_signal_state) == 0);
}

CASE(thread_given_a_full_mask_by_attribute) {
  const sigset_t all = all_signals();
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setsigmask_np(&attributes, &all) == 0);
  CHECK(pthread_create(&thread, &attributes, work_blocked, NULL) == 0);
  join(thread);
}

static void work_in_blocked_fiber(void) {
  CHECK(is_blocked(SIGURG));
  work_in_thread();
}

CASE(fiber_blocks_everything) {
  enum { kSize = 64 << 10 };
  ucontext_t caller;
  ucontext_t fiber;
  CHECK(getcontext(&fiber) == 0);
  fiber.uc_stack = (stack_t){.ss_sp = map_guarded(kSize), .ss_size = kSize};
  fiber.uc_link = &caller;
  fiber.uc_sigmask = all_signals();
  makecontext(&fiber, work_in_blocked_fiber, 0);
  CHECK(swapcontext(&caller, &fiber) == 0 && !is_blocked(SIGURG));
}

static void work_with_full_mask(int number) {
  CHECK(is_blocked(SIGURG) && is_blocked(SIGPROF));
  work_in_handler();
}

CASE(handler_blocks_everything) {
  const struct sigaction action = {.sa_handler = work_with_full_mask, .sa_mask = all_signals()};
  struct sigaction seen;
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &seen) == 0);
  CHECK(seen.sa_handler == work_with_full_mask && sigismember(&seen.sa_mask, SIGURG));
  CHECK(raise(SIGUSR1) == 0);
  print_signal_state();
}

static void block_in_handler(int number, siginfo_t* info, void* context) { block_everything(); }

CASE(mask_restored_when_a_handler_returns) {
  set_handler(SIGUSR1, block_in_handler, 0);
  CHECK(raise(SIGUSR1) == 0);
  print_signal_state();
}

CASE(mask_inherited_across_exec) {
  block_everything();
  spin_us(10000);
  exec_case("print_signal_state");
}

CASE(ignoring_inherited_across_exec) {
  signal(SIGURG, SIG_IGN);
  signal(SIGPROF, SIG_IGN);
  signal(SIGTRAP, unexpected);
  CHECK(execl("/no/such/program", "program", NULL) == -1 && errno == ENOENT);
  join(start_thread_with(working_thread, NULL));
  exec_case("print_signal_state");
}

static void spawn_printer(const posix_spawnattr_t* attributes) {
  char* const arguments[] = {(char*)program_path, "print_signal_state", NULL};
  pid_t child = 0;
  CHECK(posix_spawn(&child, program_path, NULL, attributes, arguments, environ) == 0 && wait_for(child) == 0);
}

CASE(signal_state_given_by_posix_spawn) {
  const sigset_t all = all_signals();
  const sigset_t one = only(SIGPROF);
  signal(SIGURG, SIG_IGN);
  block_everything();
  spawn_printer(NULL);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &one);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  spawn_printer(&attributes);
}

static void die_by_sigprof(void) { raise(SIGPROF); }
static void die_by_sigtrap(void) { raise(SIGTRAP); }

CASE(default_actions_kept) {
  CHECK(status_of_child(die_by_sigprof) == 128 + SIGPROF && status_of_child(die_by_sigtrap) == 128 + SIGTRAP);
  CHECK(raise(SIGURG) == 0);
}
