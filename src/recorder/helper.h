// The thread that runs while any sink is open. It owns the clocks' descriptors, serves the other threads' requests, and
// makes the steward's and the scout's rounds. SIGNAL-SAFE: it may have no thread-local storage, and the same rules
// apply.
#pragma once

#include <atomic>
#include <cstdint>

#include "platform/own_thread.h"
#include "platform/thread_inspector.h"
#include "recorder/core.h"
#include "recorder/gauges.h"
#include "recorder/scout.h"
#include "recorder/steward.h"

namespace strobo::recorder {

class Helper {
 public:
  Helper(Core& core, platform::OwnThread& thread, void* watcher_memory);

  // For the holder of Core::helper_lock. What it knows outlasts a pause.
  bool start();
  void pause();
  void await_end_if_idle();

  // For that holder too: has the helper do `work`, and waits. If there is no helper, one that `opens` a sink starts it
  // or fails, and any other is done by the caller.
  template <typename Work>
  bool run_errand(bool opens, Work work) {
    return run_errand(opens, Errand{[](void* self) { (*static_cast<Work*>(self))(); }, &work});
  }

  // For any of the program's threads. Each returns when it is done, or when it has waited long enough.
  void stand_in_if_absent();  // Sees that requests are served.
  void settle();              // Brings the recording up to date, since the process may end at once.

  // Once the session's sink is live, and before the helper starts.
  void follow_session();

  // For errands.
  void open_sink(size_t index, ChunkPool& pool, uint32_t process, const Settings& settings, Features features);
  void set_live(size_t index, bool live);
  void close_sink(size_t index);
  void flush();
  void find_threads() { scout_.search_thoroughly(); }

 private:
  struct Errand {
    void (*function)(void*);
    void* argument;
  };

  // When each round is next due.
  struct Agenda {
    int64_t watch, states, interrupt, search, review, tend, gauges;
  };

  bool run_errand(bool opens, const Errand& errand);
  void run(bool has_descriptors);
  void answer_program();
  int64_t make_rounds();
  void check_signal();
  void note_blindness();
  void follow_tracing(size_t index, bool live);

  Core& core_;
  platform::OwnThread& thread_;

  // The program's threads set these and ring the core's doorbell. The helper answers in the next two, and rings its
  // own.
  std::atomic<bool> pausing_{false};
  std::atomic<uint32_t> settles_asked_{0};
  std::atomic<const Errand*> errand_{nullptr};
  std::atomic<uint32_t> settled_{0};
  platform::Doorbell answered_;

  // For the helper alone. Starting and joining the thread order them between one run and the next.
  Agenda due_{};
  bool sees_threads_ = false;
  platform::ThreadInspector inspector_;
  Steward steward_;
  Scout scout_;
  Gauges gauges_;
};

}  // namespace strobo::recorder
