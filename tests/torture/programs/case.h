// What the torture programs share. `PROGRAM NAME` runs one case and `PROGRAM --list` names them all.
//
// A case prints the same text on every run, and ends with status 0. Lines that begin with "expect" tell the runner
// what the profile must hold.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "old_glibc.h"

#ifdef __cplusplus
extern "C" {
#endif

// A function that keeps its name and its own frame. The build turns tail calls off.
#define FRAME __attribute__((noipa))

#define DEFINE_CASE(name, listed)                                                                       \
  FRAME void case_##name(void);                                                                         \
  __attribute__((constructor)) static void add_##name(void) { add_case(#name, case_##name, (listed)); } \
  void case_##name(void)

#define CASE(name) DEFINE_CASE(name, true)
// The part of a case that runs after exec, or that the runner starts in a special way.
#define UNLISTED_CASE(name) DEFINE_CASE(name, false)

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE_NAME__, __LINE__, #condition))

// Repeats a statement at least once. A race gets as many tries as the machine has time for.
#define REPEAT_FOR_MS(ms) for (int64_t end_ = now_us() + (ms) * 1000L, again_ = 1; again_; again_ = now_us() < end_)

// Computes until something has happened, and fails if it never does.
#define SPIN_UNTIL(condition)                                                \
  for (const int64_t limit_ = now_us() + 20000000; !(condition); spin_us(5)) \
    if (now_us() > limit_) fail(__FILE_NAME__, __LINE__, "waiting for " #condition)

enum { kPage = 4096, kWorkUs = 40000 };

extern const char* program_path;

void add_case(const char* name, void (*run)(void), bool listed);
__attribute__((noreturn)) void fail(const char* file, int line, const char* what);
__attribute__((noreturn)) void skip(const char* reason);

int64_t now_us(void);

// A fixed amount of arithmetic that takes about this long. It calls nothing and needs no stack.
static inline __attribute__((always_inline)) void spin_us(int64_t us) {
  uint64_t value = 1;
  for (int64_t left = us * STEPS_PER_US; left > 0; --left) {
    value = value * value + 1;
    __asm__ volatile("" : "+r"(value));
  }
}

void expect_samples(const char* function);
// `chain` is "main;caller;function". Samples in its last function have these callers and no others.
void expect_stack(const char* chain);
// The same, except that the stack may be marked as cut anywhere.
void expect_stack_or_cut(const char* chain);

// Each computes for kWorkUs and expects samples. Every case that returns ends with work_at_end.
void work_in_thread(void);
void work_in_child(void);
void work_in_handler(void);
void work_at_end(void);

pthread_t start_thread_with(void* (*run)(void*), void* argument);
void join(pthread_t thread);
void* working_thread(void* unused);
// Starts a thread that calls `step` over and over, until stop_background or the end of the case.
void in_background(void (*step)(void));
void stop_background(void);
void compute(void);

int wait_for(pid_t child);  // The status as a shell gives it.
int status_of_child(void (*run)(void));
__attribute__((noreturn)) void exec_case(const char* name);

sigset_t only(int number);
// A host of the library leaves it one signal, and "all" then means all but that one.
bool is_spared(int number);
sigset_t all_signals(void);
bool is_blocked(int number);
void set_handler(int number, void (*handler)(int, siginfo_t*, void*), int flags);

// Memory with an inaccessible page at each end.
char* map_guarded(size_t size);
void unmap_guarded(char* memory, size_t size);
// Calls `run` with only `left` bytes between the stack pointer and `stack_bottom`.
void call_with_stack_left(const char* stack_bottom, size_t left, void (*run)(void));

#ifdef __cplusplus
}
#endif
