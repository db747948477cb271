// The threads that the helper looks after. For the helper only. SIGNAL-SAFE.
#pragma once

#include <array>
#include <span>

#include "recorder/thread_registry.h"

namespace strobo::recorder {

class Roster {
 public:
  struct Entry {
    Thread* thread;
    // Kept here, so that passing over a sleeper does not touch its slot.
    int64_t next_check;
    bool has_only_slept;  // As far as the watcher has seen, since the steward last tended it.
  };

  void add(Thread& thread) {
    thread.place = size_;
    entries_[size_++] = {&thread, 0, false};
  }

  // Moves the last entry into the gap.
  void remove(Thread& thread) {
    if (!thread.place) return;
    const Entry last = entries_[--size_];
    entries_[*thread.place] = last;
    last.thread->place = thread.place;
    thread.place.reset();
  }

  std::span<Entry> entries() { return {entries_.data(), size_}; }

 private:
  size_t size_ = 0;
  std::array<Entry, ThreadRegistry::kMaxThreads> entries_;  // Left untouched until used.
};

}  // namespace strobo::recorder
