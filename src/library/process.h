// What the library keeps for the whole process: its start, its threads, its names, and the eight seats.
#pragma once

#include <strobo/strobo.h>

#include <atomic>
#include <cstdint>

#include "library/error.h"
#include "platform/library_thread.h"
#include "platform/mutex.h"
#include "recorder/annotations.h"

namespace strobo::library {

// For short work on the library's own variables. Nothing that holds it calls the loader or waits for a thread.
class LibraryLock : platform::Undisturbed {
 public:
  LibraryLock();

 private:
  platform::Lock lock_;
};

// Once loaded.
void watch_forks();

// Starts afresh if this is a new process. The program's own handlers of `fork` may come before the library's.
void notice_fork();

// Goes up in a forked child. SIGNAL-SAFE.
uint32_t fork_count();

// An object's threads do not follow it into a forked child, and its locks may stay held there.
class ForkWatch {
 public:
  bool has_forked() const { return count_.load(std::memory_order_acquire) != fork_count(); }

  // Has `forget` run once after each fork, before the object's first use.
  template <typename Forget>
  void catch_up(Forget forget) {
    if (!has_forked()) return;
    const LibraryLock lock;
    if (has_forked()) forget();
    count_.store(fork_count(), std::memory_order_release);
  }

 private:
  std::atomic<uint32_t> count_{fork_count()};
};

// Before any use of the recorder.
strobo_status start_library(Error error);
bool has_started();

// Each profiler and each sampler has one of these while it runs. Taking one also readies the signal if the mode needs
// it.
constexpr size_t kSeats = 8;
strobo_status take_seat(Error error, format::Mode mode, size_t& seat);
void leave_seat(size_t seat);

// Registers the calling thread if need be. Null if it cannot.
recorder::Annotations* own_annotations();

// As in table.h.
strobo_scope_stack* find_own_scopes(strobo_scope_stack** holder);
strobo_status configure(const strobo_config* config, strobo_error* error);
strobo_status register_thread(const char* name, strobo_error* error);
strobo_status define_feature(const char* name, strobo_feature* feature, strobo_error* error);
const char* feature_at(size_t index, strobo_feature* feature);
strobo_status define_state(const char* name, strobo_state* state, strobo_error* error);

}  // namespace strobo::library
