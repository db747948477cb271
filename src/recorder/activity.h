// Keeps `strobo_activity` true in each copy of the library that uses this recorder. It outlasts `fork`. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "platform/compiler.h"
#include "platform/mutex.h"
#include "recorder/output.h"

namespace strobo::recorder {

class Activity {
 public:
  bool attach(uint64_t* flags) {
    const platform::Lock lock(mutex_);
    auto* const place = std::ranges::find(copies_, nullptr);
    if (place == copies_.end()) return false;
    *place = flags;
    publish();
    return true;
  }

  void set_always(bool always) {
    const platform::Lock lock(mutex_);
    always_ = always;
    publish();
  }

  // Annotations are kept through a pause, so that those begun meanwhile are there afterwards.
  void follow(const Output& output) {
    const platform::Lock lock(mutex_);
    value_ = output.open() != 0 ? 1 : 0;
    for (const size_t index : Sinks(output.live())) value_ |= output[index].features.load();
    publish();
  }

  void after_fork() { mutex_.reset(); }

 private:
  // The program reads the flags with no ordering: they only say whether a call is worth making.
  void publish() {
    for (uint64_t* flags : copies_) {
      if (flags != nullptr) platform::store_relaxed(*flags, value_ | (always_ ? 1 : 0));
    }
  }

  platform::Mutex mutex_;  // For all the rest.
  std::array<uint64_t*, 32> copies_{};
  uint64_t value_ = 0;
  bool always_ = false;
};

inline constinit Activity activity;

}  // namespace strobo::recorder
