// Stacks that are nearly full, very deep, borrowed or badly described. No fault, and no invented caller.
#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "case.h"
#include "machine.h"

enum { kDepth = 100000, kFibers = 8, kSpins = 143000 * STEPS_PER_US };

static void run_on_stack(void* (*run)(void*), size_t size) {
  char* stack = map_guarded(size);
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, size) == 0);
  CHECK(pthread_create(&thread, &attributes, run, stack) == 0);
  join(thread);
  unmap_guarded(stack, size);
}

FRAME static void leaf(void) { spin_us(kWorkUs); }

FRAME static void* nearly_full_thread(void* stack) {
  call_with_stack_left(stack, 1024, leaf);
  return NULL;
}

CASE(thread_with_1_kib_left) {
  run_on_stack(nearly_full_thread, kSmallThreadStack);
  expect_stack("nearly_full_thread;call_with_stack_left;leaf");
}

CASE(thread_with_the_smallest_stack) { run_on_stack(working_thread, PTHREAD_STACK_MIN); }

static char* const true_arguments[] = {"true", NULL};
static pid_t child;

static void fork_and_exec(void) {
  if ((child = fork()) == 0) _exit(execvp("true", true_arguments));
}

static void spawn(void) { posix_spawn(&child, "/bin/true", NULL, NULL, true_arguments, environ); }
static void ignore_sigurg(void) { signal(SIGURG, SIG_IGN); }

static void* call_libc_when_nearly_full(void* stack) {
  call_with_stack_left(stack, 1024, ignore_sigurg);
  call_with_stack_left(stack, 1536, fork_and_exec);
  CHECK(wait_for(child) == 0);
  call_with_stack_left(stack, 2048, spawn);
  CHECK(wait_for(child) == 0);
  return NULL;
}

CASE(starts_processes_with_little_stack_left) { run_on_stack(call_libc_when_nearly_full, kSmallThreadStack); }

static ucontext_t scheduler;
static ucontext_t fibers[kFibers];

FRAME static void fiber_leaf(void) { spin_us(50); }

FRAME static void fiber_main(int index) {
  for (int turn = 0; turn < 20; ++turn) {
    fiber_leaf();
    CHECK(!is_blocked(SIGUSR1));
    swapcontext(&fibers[index], &scheduler);
  }
}

FRAME static void* resume_fibers(void* unused) {
  for (int i = 0; i < kFibers; ++i) CHECK(swapcontext(&scheduler, &fibers[i]) == 0);
  return unused;
}

FRAME static void make_fiber(int index) {
  CHECK(getcontext(&fibers[index]) == 0);
  fibers[index].uc_stack = (stack_t){.ss_sp = map_guarded(kPage), .ss_size = kPage};
  fibers[index].uc_link = &scheduler;
  makecontext(&fibers[index], (void (*)(void))fiber_main, 1, index);
}

static void run_fibers(bool on_new_threads) {
  for (int generation = 0; generation < 10; ++generation) {
    for (int i = 0; i < kFibers; ++i) make_fiber(i);
    for (int turn = 0; turn <= 20; ++turn) {
      on_new_threads ? join(start_thread_with(resume_fibers, NULL)) : (void)resume_fibers(NULL);
    }
    for (int i = 0; i < kFibers; ++i) unmap_guarded(fibers[i].uc_stack.ss_sp, kPage);
  }
  expect_stack_or_cut("fiber_main;fiber_leaf");
}

CASE(ucontext_fibers_on_4_kib) { run_fibers(false); }
CASE(ucontext_fibers_moving_between_threads) { run_fibers(true); }

FRAME static void descend(int levels, int64_t us) { levels > 0 ? descend(levels - 1, us) : spin_us(us); }

FRAME static void* deep_thread(void* unused) {
  descend(kDepth, 3 * kWorkUs);
  return unused;
}

CASE(recursion_100000_deep) {
  run_on_stack(deep_thread, 32 << 20);
  expect_stack("deep_thread;descend");
}

FRAME static void descend_elsewhere(int levels) {
  volatile char frame[24];
  frame[0] = 0;
  levels > 0 ? descend_elsewhere(levels - 1) : spin_us(200 + frame[0]);
}

// No walk can reuse the last, and each costs more than the interval: the profiler must back off for this to end.
FRAME static void* changing_deep_thread(void* unused) {
  for (int round = 0; round < 100; ++round) {
    descend(kDepth, 200);
    descend_elsewhere(kDepth);
  }
  return unused;
}

CASE(recursion_that_keeps_changing) {
  run_on_stack(changing_deep_thread, 32 << 20);
  expect_stack("changing_deep_thread;descend");
  expect_stack("changing_deep_thread;descend_elsewhere");
}

// From assembly.S. Each fills a frame with `filler`, also puts it in the frame pointer, and counts down.
typedef void Spinner(uint64_t count, uintptr_t filler);
Spinner without_tables, tables_ignore_the_frame, tables_point_far_away, tables_go_in_circles,
    tables_trust_the_frame_pointer, stack_pointer_as_data;

FRAME static uintptr_t return_address(void) { return (uintptr_t)__builtin_return_address(0); }

// Never a caller of the assembly, but its return address is the kind that lingers on stacks.
FRAME static uintptr_t decoy(void) { return return_address(); }

FRAME static void call_with_fillers(Spinner* spinner) {
  uintptr_t ring[2] = {(uintptr_t)ring, (uintptr_t)decoy};
  const uintptr_t fillers[] = {0, 1, UINTPTR_MAX, (uintptr_t)map_guarded(kPage) - 8, (uintptr_t)ring, (uintptr_t)decoy};
  for (size_t i = 0; i < sizeof fillers / sizeof *fillers; ++i) spinner(kSpins / 4, fillers[i]);
}

#define ASSEMBLY_CASE(name)                                                       \
  CASE(assembly_##name) {                                                         \
    call_with_fillers(name);                                                      \
    expect_stack_or_cut("main;case_assembly_" #name ";call_with_fillers;" #name); \
  }
ASSEMBLY_CASE(without_tables)
ASSEMBLY_CASE(tables_ignore_the_frame)
ASSEMBLY_CASE(tables_point_far_away)
ASSEMBLY_CASE(tables_go_in_circles)
ASSEMBLY_CASE(tables_trust_the_frame_pointer)
ASSEMBLY_CASE(stack_pointer_as_data)

CASE(stale_frames_without_tables) {
  const uintptr_t stale_frame[2] = {0, decoy()};
  without_tables(kSpins, decoy());
  without_tables(kSpins, (uintptr_t)stale_frame);
  expect_stack_or_cut("main;case_stale_frames_without_tables;without_tables");
}

CASE(stale_frames_with_wrong_tables) {
  tables_ignore_the_frame(kSpins, decoy());
  expect_stack_or_cut("main;case_stale_frames_with_wrong_tables;tables_ignore_the_frame");
}

CASE(generated_code) {
  static const unsigned char machine_code[] = CODE_THAT_CALLS;
  char* code = map_guarded(kPage);
  memcpy(code, machine_code, sizeof machine_code);
  __builtin___clear_cache(code, code + sizeof machine_code);
  CHECK(mprotect(code, kPage, PROT_EXEC) == 0);
  ((void (*)(void (*)(void), char*))code)(leaf, code - 8);
  unmap_guarded(code, kPage);
  expect_stack_or_cut("main;case_generated_code;*;leaf");
}
