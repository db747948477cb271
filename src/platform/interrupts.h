// The sources that interrupt a running thread, and what an interrupt tells. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "platform/threads.h"

namespace strobo::platform {

// False where threads are suspended instead (suspension.h). Nothing here then does anything.
bool has_interrupts();

// The recorder's number for a thread. An interrupt brings it back, but may come late, when another thread has it.
using Cookie = uint32_t;

struct Interrupt {
  enum class Cause : uint8_t {
    kUserClock,       // The thread has run for one more period, and is in user mode.
    kUserClockFirst,  // The same for its first period; the clock now waits for UserClocks::repeat.
    kCpuTimer,
    kRequest,  // From interrupt_thread.
    kNothing,  // Ours, with no sample due.
  };
  enum class Origin : uint8_t {
    kUserMode,
    kKernel,     // On the way out of a system call or a page fault.
    kUnmasking,  // Out of a call that let interrupts in again, so this one may be from long before.
  };
  Cause cause = Cause::kNothing;
  Origin origin = Origin::kUserMode;
  Cookie cookie = 0;
  const void* context = nullptr;
};

// All the general registers, by their DWARF numbers.
void read_registers(const Interrupt& interrupt, std::span<uint64_t> values);

// Where the calling thread's interrupts run. Empty bounds take it away again.
void set_interrupt_stack(StackBounds stack);
StackBounds own_interrupt_stack();

// Keeps interrupts from the calling thread while it lives.
class InterruptsHeld {
 public:
  InterruptsHeld();
  ~InterruptsHeld();
  InterruptsHeld(const InterruptsHeld&) = delete;
  InterruptsHeld& operator=(const InterruptsHeld&) = delete;

  bool by_program_too() const { return were_held_; }

 private:
  uint64_t signal_;
  bool were_held_;
};

// Puts the interrupts' handler back if it has been reset unseen. False if another has taken its place.
bool keep_interrupts_ours();

// For a handler that no agent keeps up to date: has it block every signal but those that the program ignores by now.
// One that is blocked is not thrown away, and would end another thread's wait.
void follow_ignored_signals();

// From the handler: calls `function` on `spare`, unless it is on a signal stack that has room.
void call_in_handler(const Interrupt& interrupt, StackBounds spare, void (*function)(void*), void* argument);

template <typename Work>
void run_in_handler(const Interrupt& interrupt, StackBounds spare, Work work) {
  call_in_handler(interrupt, spare, [](void* self) { (*static_cast<Work*>(self))(); }, &work);
}

void interrupt_thread(ThreadId thread, Cookie cookie);

// Fires at the first scheduler tick after each period of a thread's CPU time, in user or kernel mode.
// It needs no permission and no descriptor.
class CpuTimer {
 public:
  bool create(ThreadId thread, Cookie cookie);
  bool exists() const { return id_.load(std::memory_order_relaxed) >= 0; }
  // False if its thread has ended, even if another has its id by now.
  bool start(int64_t first_ns, int64_t period_ns) const;
  void stop() const { start(0, 0); }
  void destroy();

 private:
  // The thread and the helper may both use it. Ids are not reused, so a call that loses a race with destroy() fails.
  std::atomic<int> id_{-1};
};

// A bounded pool of exact clocks that fire in user mode only, so never cut a call short. For a thread with
// descriptors of its own.
class UserClocks {
 public:
  static constexpr size_t kMaxClocks = 512;
  static constexpr size_t kSpareClocks = 8;  // The last are outside the capacity, for threads other than the helper.

  // Forgets all clocks: they ended with the helper that opened them.
  void reset();

  size_t capacity() const { return capacity_; }
  bool can_fire_once() const { return can_fire_once_; }

  // Makes clock `index`, standing still. Returns 0 or the system's error number.
  int open(size_t index, ThreadId thread, Cookie cookie, int64_t first_ns) const;
  void fire_once(size_t index) const;  // Only if can_fire_once().
  void repeat(size_t index, int64_t period_ns) const;
  void close(size_t index) const;

  // False where interrupts queue up. A clock would then fill the queue of a thread that holds them off, and the system
  // ends a process whose queue is full.
  static bool can_repeat();

  // Whether the error means that no clock will ever open.
  static bool is_refusal(int error);

 private:
  size_t capacity_ = 0;
  int first_descriptor_ = 0;
  bool can_fire_once_ = false;
};

}  // namespace strobo::platform
