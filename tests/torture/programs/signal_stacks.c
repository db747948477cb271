// Handlers run on the stack that they asked for, and samples never do.
#include <errno.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "case.h"
#include "machine.h"

enum { kStackSize = 64 << 10 };

static _Thread_local stack_t own_stack;
static _Thread_local sigjmp_buf landing;
static atomic_int handled;

static void install_stack(size_t size) {
  own_stack = (stack_t){.ss_sp = map_guarded(size), .ss_size = size};
  CHECK(sigaltstack(&own_stack, NULL) == 0);
}

static bool on_own_stack(void) {
  return (size_t)((char*)__builtin_frame_address(0) - (char*)own_stack.ss_sp) < own_stack.ss_size;
}

static bool on_thread_stack(void) {
  pthread_attr_t attributes;
  void* bottom = NULL;
  size_t size = 0;
  CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0 &&
        pthread_attr_getstack(&attributes, &bottom, &size) == 0);
  pthread_attr_destroy(&attributes);
  return (size_t)((char*)__builtin_frame_address(0) - (char*)bottom) < size;
}

CASE(small_sigaltstack) {
  char* memory = map_guarded(2 * kPage);
  memset(memory, 'x', 2 * kPage);
  if (sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = kSmallestSignalStack}, NULL) != 0) skip("this CPU needs more");
  spin_us(kWorkUs);
  stack_t seen;
  CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == memory && seen.ss_size == kSmallestSignalStack &&
        !seen.ss_flags);
  for (int i = 0; i < 2 * kPage; ++i) CHECK(memory[i] == 'x');
  CHECK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = 16}, NULL) == -1 && errno == ENOMEM);
}

static void* free_signal_stack(void* disable) {
  install_stack(kStackSize);
  spin_us(5000);
  if (disable) CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
  CHECK(mprotect(own_stack.ss_sp, kStackSize, PROT_NONE) == 0);
  return working_thread(NULL);
}

CASE(sigaltstack_disabled_and_freed) { join(start_thread_with(free_signal_stack, "disable")); }

// Many times, for the sake of a sample that comes as the thread ends.
CASE(sigaltstack_freed_while_installed) {
  for (int round = 0; round < 12; ++round) join(start_thread_with(free_signal_stack, NULL));
}

static void check_on_own_stack(int number, siginfo_t* info, void* context) {
  stack_t seen;
  CHECK(on_own_stack() && info->si_signo == number);
  CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == own_stack.ss_sp && seen.ss_flags == SS_ONSTACK);
  CHECK(sigaltstack(&own_stack, NULL) == -1 && errno == EPERM);
  work_in_handler();
}

static void check_on_thread_stack(int number, siginfo_t* info, void* context) {
  CHECK(on_thread_stack());
  ++handled;
}

CASE(handlers_run_on_their_sigaltstack) {
  install_stack(kStackSize);
  set_handler(SIGUSR1, check_on_own_stack, SA_ONSTACK);
  set_handler(SIGURG, check_on_own_stack, SA_ONSTACK);
  CHECK(raise(SIGUSR1) == 0 && raise(SIGURG) == 0);
  struct sigaction seen;
  CHECK(sigaction(SIGUSR1, NULL, &seen) == 0 && seen.sa_sigaction == check_on_own_stack && seen.sa_flags & SA_ONSTACK);
}

CASE(other_handlers_run_on_the_thread_stack) {
  set_handler(SIGUSR1, check_on_thread_stack, SA_ONSTACK);
  CHECK(raise(SIGUSR1) == 0);
  install_stack(kStackSize);
  set_handler(SIGUSR2, check_on_thread_stack, 0);
  set_handler(SIGURG, check_on_thread_stack, 0);
  CHECK(raise(SIGUSR2) == 0 && raise(SIGURG) == 0 && handled == 3);
}

static void use_much_stack(int number, siginfo_t* info, void* context) {
  volatile char space[512 << 10];
  for (size_t offset = sizeof space; offset > 0; offset -= kPage) space[offset - 1] = 1;
  ++handled;
}

// A handler that interrupted a sample would find itself on the profiler's small stack.
CASE(timer_handler_that_needs_much_stack) {
  set_handler(SIGALRM, use_much_stack, 0);
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 170}, {0, 170}}, NULL) == 0);
  REPEAT_FOR_MS(300) compute();
  CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0 && handled > 0);
}

FRAME static void work_on_full_sigaltstack(void) { spin_us(kWorkUs); }

static void fill_own_stack(int number, siginfo_t* info, void* context) {
  call_with_stack_left(own_stack.ss_sp, 1024, work_on_full_sigaltstack);
}

CASE(handler_nearly_fills_its_sigaltstack) {
  install_stack(kStackSize);
  set_handler(SIGUSR1, fill_own_stack, SA_ONSTACK);
  CHECK(raise(SIGUSR1) == 0);
  expect_samples("work_on_full_sigaltstack");
}

static void inner_handler(int number, siginfo_t* info, void* context) {
  CHECK(on_own_stack());
  spin_us(50);
  ++handled;
}

static void outer_handler(int number, siginfo_t* info, void* context) {
  volatile int before = handled;
  CHECK(raise(SIGUSR2) == 0 && raise(SIGURG) == 0 && handled == before + 2 && info->si_signo == SIGUSR1);
}

CASE(nested_handlers_on_a_sigaltstack) {
  install_stack(kStackSize);
  set_handler(SIGUSR1, outer_handler, SA_ONSTACK);
  set_handler(SIGUSR2, inner_handler, SA_ONSTACK);
  set_handler(SIGURG, inner_handler, 0);
  REPEAT_FOR_MS(200) CHECK(raise(SIGUSR1) == 0);
}

FRAME static void recurse_without_end(void) {
  volatile char frame[256];
  frame[0] = 1;
  if (frame[0]) recurse_without_end();
}

// The build sets _FORTIFY_SOURCE, whose longjmp asks the kernel whether it is leaving the sigaltstack.
static void recover(int number, siginfo_t* info, void* context) {
  CHECK(on_own_stack());
  spin_us(200);
  siglongjmp(landing, 1);
}

static void* overflow_and_recover(void* stack) {
  own_stack = (stack_t){.ss_sp = stack, .ss_size = kStackSize};
  CHECK(sigaltstack(&own_stack, NULL) == 0);
  const int64_t end = now_us() + 100000;
  while (now_us() < end) {
    if (sigsetjmp(landing, 1) == 0) recurse_without_end();
  }
  return working_thread(NULL);
}

CASE(stack_overflow_handler) {
  set_handler(SIGSEGV, recover, SA_ONSTACK);
  char above_the_thread_stack[kStackSize];
  join(start_thread_with(overflow_and_recover, above_the_thread_stack));
  join(start_thread_with(overflow_and_recover, map_guarded(kStackSize)));
}

static void overflow_without_a_sigaltstack(void) {
  set_handler(SIGSEGV, use_much_stack, SA_ONSTACK);
  join(start_thread_with((void* (*)(void*))(void*)recurse_without_end, NULL));
}

CASE(stack_overflow_without_a_sigaltstack_kills) {
  CHECK(status_of_child(overflow_without_a_sigaltstack) == 128 + SIGSEGV);
}

static void skip_instruction(int number, siginfo_t* info, void* context) {
  CHECK((uintptr_t)info->si_addr == skip_illegal_instruction(context, 42));
}

// Virtual machines turn faults into exceptions this way.
CASE(handler_changes_the_context) {
  install_stack(kStackSize);
  set_handler(SIGILL, skip_instruction, SA_ONSTACK);
  REPEAT_FOR_MS(200) {
    double kept = 1.5;
    CHECK(run_illegal_instruction(&kept) == 42 && kept == 1.5);
  }
}

static struct sigaction previous;

static void pass_on(int number, siginfo_t* info, void* context) { previous.sa_sigaction(number, info, context); }

CASE(chained_handlers) {
  install_stack(kStackSize);
  set_handler(SIGUSR1, inner_handler, SA_ONSTACK);
  const struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  CHECK(sigaction(SIGUSR1, &action, &previous) == 0 && raise(SIGUSR1) == 0 && handled == 1);
}
