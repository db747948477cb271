// The two threads behind a running profiler, sampler, gather or control.
//
// The worker has descriptors of its own, so the program can neither see nor close them. The courier shares the
// program's: it runs the callbacks, and outlives the worker in case the program's own threads have all ended.
#pragma once

#include <strobo/strobo.h>

#include <atomic>
#include <cstdint>
#include <span>

#include "platform/clock.h"
#include "platform/library_thread.h"

namespace strobo::library {

// `run` frees it.
struct Callback {
  void (*run)(Callback*) = nullptr;
  Callback* next = nullptr;
  bool is_programs = true;  // Otherwise the program's signals stay blocked while it runs.
};

// A call of a strobo_done.
struct Outcome : Callback {
  Outcome(strobo_done function, void* its_context);

  strobo_done done;
  void* context;
  strobo_status status = STROBO_OK;
  strobo_error error{};
};

class Crew {
 public:
  using Work = void (*)(void* argument, Crew& crew, bool has_descriptors);

  Crew(const char* name, Work work, void* argument);

  // For the worker.
  void call_back(Callback& callback);

 private:
  friend class Crews;

  void labour(bool has_descriptors);
  void deliver();
  void release();

  platform::LibraryThread worker_;
  platform::LibraryThread courier_{"strobo:courier", platform::LibraryThread::Role::kCallbacks};
  Work work_;
  void* argument_;
  platform::SignalChoice starters_signals_ = platform::program_signal_choice();
  Crew* earlier_ = nullptr;  // For its Crews.

  // Each is set once, in this order, and followed by a ring of the doorbell in OwnThreads.
  std::atomic<bool> is_launched_{false}, has_worked_{false}, has_delivered_{false};
  std::atomic<Callback*> callbacks_{nullptr};  // Newest first. The worker adds, and the courier takes all.
  std::atomic<int> holders_{2};                // The courier, and its Crews.
};

// An object's crew, and its earlier ones while they still have callbacks to run. For one thread at a time.
class Crews {
 public:
  Crews() = default;
  Crews(const Crews&) = delete;
  Crews& operator=(const Crews&) = delete;
  ~Crews();

  // `descriptors` are as for LibraryThread.
  bool start(const char* name, Crew::Work work, void* argument, std::span<intptr_t> descriptors = {});

  bool await_worker(int64_t deadline = platform::kNever) const;
  void await_callbacks() const;  // Apart from those that wait for the caller to return.

  void forget() { latest_ = nullptr; }

 private:
  Crew* latest_ = nullptr;
};

}  // namespace strobo::library
