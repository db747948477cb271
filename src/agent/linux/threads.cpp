#include "agent/linux/threads.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "agent/linux/held_signals.h"
#include "agent/linux/libc.h"
#include "agent/linux/masks.h"
#include "agent/linux/signal_stacks.h"
#include "frames.h"
#include "platform/hosting.h"
#include "platform/library_thread.h"
#include "platform/linux/glibc/newer_functions.h"
#include "platform/memory.h"

namespace strobo::agent {
namespace {

// What a new thread must know. It is not from malloc: freeing it would make the thread an arena that it may never need.
// The creator takes one and fills it, pthread_create orders that before the thread's start, and the thread frees it.
struct Start {
  std::atomic<bool> taken;
  void* function;
  void* argument;
  size_t stack_size;
  SignalMask marker_meaning;
};
constinit std::array<Start, 8192> starts{};

// Written once, before the program starts a thread.
pthread_key_t end_key;
size_t above_control_block = 0;

// It orders nothing else.
std::atomic<uint32_t> living_threads{0};

// A copy of the library uses this recorder, so threads are wanted even once the session is over.
std::atomic<bool> serves_library{false};

// The key's two values.
char not_yet, last_round;

// With every signal blocked. Returns the mask that takes the place of `kernel`.
SignalMask begin(SignalMask kernel, std::optional<int64_t> held_since, bool is_new) {
  const SignalMask mask = to_program_mask(kernel);
  remember_program_stack();
  const bool is_wanted = recorder::is_recording() || serves_library.load();
  this_thread.recorded = is_wanted ? recorder::begin_thread({this_thread.stack, held_since, is_new}) : nullptr;
  if (this_thread.recorded != nullptr) {
    this_thread.interrupt_stack = recorder::interrupt_stack_of(*this_thread.recorded);
    living_threads.fetch_add(1);
    open_mailbox((mask & kSamplingSignalBit) != 0);
    pthread_setspecific(end_key, &not_yet);
  }
  if ((mask & kSamplingSignalBit) == 0 && has_held_signal()) platform::nudge_thread(platform::own_thread_id());
  return to_kernel_mask(mask);
}

void begin_new_thread(bool is_new = true) {
  const SignalMask mask = begin(platform::change_signal_mask(SIG_SETMASK, ~SignalMask{0}), std::nullopt, is_new);
  starting_threads.fetch_sub(1);
  platform::change_signal_mask(SIG_SETMASK, mask);
}

void end(void* round) {
  // Going round once more leaves the program's own destructors time to be sampled.
  if (round == &not_yet) {
    pthread_setspecific(end_key, &last_round);
    return;
  }
  // The last thread goes on to run the process's exit handlers.
  if (this_thread.recorded == nullptr || !is_in_charge() || living_threads.fetch_sub(1) == 1) return;
  SignalMask mask = platform::change_signal_mask(SIG_SETMASK, ~SignalMask{0});
  // A sample may still be on its way, and the program's signal stack may be too small for it, or freed by now.
  if (this_thread.program_stack.ss_size != 0) mask |= kSamplingSignalBit;
  close_mailbox();
  recorder::end_thread(*this_thread.recorded);
  this_thread.recorded = nullptr;
  this_thread.has_ended = true;
  this_thread.interrupt_stack = {};
  restore_program_stack();
  platform::change_signal_mask(SIG_SETMASK, mask);
}

// The C library keeps a thread's control block at the top of its stack, within a page or two of the end or of the
// thread-local data that is there.
void take_start(Start& start) {
  const uint64_t high = pthread_self();
  this_thread.stack = {high - start.stack_size + std::min(start.stack_size, above_control_block), high};
  this_thread.marker_meaning = start.marker_meaning;
  start.taken.store(false, std::memory_order_release);
}

template <typename Result>
Result run_thread(void* raw_start) {
  Start& start = *static_cast<Start*>(raw_start);
  auto* function = reinterpret_cast<Result (*)(void*)>(start.function);
  void* argument = start.argument;
  take_start(start);
  begin_new_thread();
  return function(argument);
}

size_t stack_size_of(const pthread_attr_t* attributes) {
  pthread_attr_t defaults{};  // Zeroed attributes ask for the default size, and own nothing.
  size_t size = 0;
  pthread_attr_getstacksize(attributes != nullptr ? attributes : &defaults, &size);
  return size;
}

// Null if the thread should start untouched. The helper finds it later, if this process is being recorded.
Start* prepare_start(const pthread_attr_t* attributes, void* function, void* argument) {
  if (!is_in_charge() || function == reinterpret_cast<void*>(&platform::LibraryThread::entry)) return nullptr;
  for (Start& start : starts) {
    if (start.taken.load(std::memory_order_relaxed) || start.taken.exchange(true, std::memory_order_acquire)) continue;
    const bool inherits_mask = attributes == nullptr || !platform::gives_signal_mask(*attributes);
    start.function = function;
    start.argument = argument;
    start.stack_size = stack_size_of(attributes);
    start.marker_meaning = inherits_mask ? this_thread.marker_meaning : 0;
    starting_threads.fetch_add(1);
    return &start;
  }
  return nullptr;
}

void cancel(Start& start) {
  starting_threads.fetch_sub(1);
  start.taken.store(false);
}

}  // namespace

bool prepare_threads() {
  this_thread.stack = platform::main_stack();
  above_control_block = thread_data_above_control_block() + 2 * platform::kPageSize;
  return pthread_key_create(&end_key, end) == 0;
}

SignalMask begin_only_thread(SignalMask mask, int64_t held_since) {
  starting_threads.store(0);
  living_threads.store(0);
  return begin(mask, held_since, false);
}

// Its stack's size is not known, so the stack is read through the kernel.
void begin_library_thread() {
  if (this_thread.recorded != nullptr || !is_in_charge()) return;
  starting_threads.fetch_add(1);
  begin_new_thread();
}

void serve_library() { serves_library.store(true); }

recorder::Thread* own_recorded_thread() {
  if (this_thread.recorded == nullptr && !this_thread.has_ended && is_in_charge()) {
    starting_threads.fetch_add(1);
    begin_new_thread(false);
  }
  return this_thread.recorded;
}

// A thread's CPU clock is named after its id.
platform::ThreadId id_of(pthread_t thread) {
  clockid_t clock = 0;
  return pthread_getcpuclockid(thread, &clock) == 0 ? ~(clock >> 3) : 0;
}

STROBO_INTERPOSE(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                 void* argument) {
  Start* start = prepare_start(attributes, reinterpret_cast<void*>(function), argument);
  if (start == nullptr) return libc().pthread_create(thread, attributes, function, argument);
  const int error = libc().pthread_create(thread, attributes, run_thread<void*>, start);
  if (error != 0) cancel(*start);
  return error;
}

STROBO_INTERPOSE(int, thrd_create, thrd_t* thread, thrd_start_t function, void* argument) {
  Start* start = prepare_start(nullptr, reinterpret_cast<void*>(function), argument);
  if (start == nullptr) return libc().thrd_create(thread, function, argument);
  const int result = libc().thrd_create(thread, run_thread<int>, start);
  if (result != thrd_success) cancel(*start);
  return result;
}

STROBO_INTERPOSE(int, pthread_setname_np, pthread_t thread, const char* name) {
  const platform::ThreadId id = id_of(thread);  // First: a detached thread may be gone afterwards.
  const int error = libc().pthread_setname_np(thread, name);
  if (error == 0 && is_in_charge()) recorder::thread_renamed(id);
  return error;
}

}  // namespace strobo::agent
