// Looks at this process's threads from outside, without disturbing them. For a thread with descriptors of its
// own. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "platform/threads.h"

namespace strobo::platform {

struct Observation {
  enum class State : uint8_t { kUnknown, kOnOrWaitingForCore, kBlocked };
  State state = State::kUnknown;
  // The rest is for a blocked thread.
  bool refused = false;  // The system would not say where.
  bool has_position = false;
  bool in_system_call = false;
  uint64_t sp = 0;
  uint64_t pc = 0;
  struct Register {
    unsigned number;  // DWARF's.
    uint64_t value;
  };
  std::array<Register, 6> arguments{};  // Of the system call. `vfork` keeps its return address in one.
  size_t argument_count = 0;
  std::array<char, 24> cause{};  // The system call or "page fault"; ends in a zero.
};

class ThreadInspector {
 public:
  // False if it may open nothing, or the system gives no view of the threads; every question then goes unanswered.
  bool open(bool has_descriptors);

  Observation observe(ThreadId thread);

  // Time spent waiting for a core, not counting a wait that is still going on.
  std::optional<int64_t> time_runnable(ThreadId thread);

  std::optional<uint64_t> voluntary_switches(ThreadId thread);
  std::optional<ThreadName> name(ThreadId thread);
  // Nothing while the thread waits in a call that has put a mask of its own in force.
  std::optional<bool> accepts_interrupts(ThreadId thread);

  // Of the process; 0 if unknown.
  uint64_t resident_bytes();

  // Much cheaper than list().
  size_t count() const;
  std::span<ThreadId> list(std::span<ThreadId> threads);

  // If the main thread has ended while the process lives on, the status that it left.
  std::optional<int> main_thread_exit_status();

 private:
  // Opening a file costs more than reading it, so those that are read often stay open.
  struct OpenFile {
    ThreadId thread = 0;
    int descriptor = -1;
  };
  using OpenFiles = std::array<OpenFile, 64>;

  std::string_view read(ThreadId thread, std::string_view file, OpenFiles* kept = nullptr);
  std::string_view read(int descriptor);

  int folder_ = -1;
  int kept_below_ = 0;  // Higher descriptors are left for the clocks.
  OpenFiles call_files_, scheduler_files_;
  std::array<char, 4096> buffer_{};
};

}  // namespace strobo::platform
