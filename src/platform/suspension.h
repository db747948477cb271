// For Windows and macOS, where one thread stops another to look at it.
//
// What is marked SIGNAL-SAFE here may be called while a thread is suspended: it takes no lock and allocates nothing.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "platform/threads.h"

namespace strobo::platform {

// A thread of this process. While it is open, no other gets the thread's id. Zeroed memory is a closed one.
class ThreadHandle {
 public:
  bool open(ThreadId thread);
  bool is_open() const { return handle_ != 0; }
  void close();

  struct Reading {
    int64_t cpu = 0;  // It moves in steps of tick_period().
    // A number that changes whenever the thread runs, if the system has one.
    std::optional<uint64_t> progress;
  };
  // Nothing if the thread has ended. Neither of these two disturbs it.
  std::optional<Reading> read() const;
  enum class State : uint8_t { kUnknown, kOnOrWaitingForCore, kWaiting };
  State state() const;

  // The rest is SIGNAL-SAFE. Unless it has failed, resume() must follow.
  enum class Suspension : uint8_t { kFailed, kDone, kWasSuspended };
  Suspension suspend() const;
  void resume() const;

  // All the general registers, by their DWARF numbers.
  bool read_registers(std::span<uint64_t> values) const;
  // The part of its stack that is in use and can be read. It may begin a little below `sp`, or above it.
  StackBounds stack_from(uint64_t sp) const;

 private:
  uintptr_t handle_;
  StackBounds stack_;    // Where the system tells it beforehand,
  uint64_t stack_note_;  // or the address at which it keeps that.
};

struct SystemCall {
  std::array<char, 24> name{};  // Ends in a zero.
  bool only_waits = false;      // A thread spends next to no CPU time in it.
};
// The call that a thread is in, if it was stopped at `pc`.
std::optional<SystemCall> system_call_at(uint64_t pc);

// Goes up before each module is unloaded. SIGNAL-SAFE.
uint64_t modules_unloaded();

// Has the calling thread run ahead of the program's, so that it is on time and keeps none suspended for long.
void hurry_own_thread();

// The system's timers can be so late.
int64_t timer_reach();

}  // namespace strobo::platform
