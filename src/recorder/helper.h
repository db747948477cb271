// The one thread that Strobo adds to a process. It owns every descriptor, serves the other threads' requests, and runs
// the watcher. SIGNAL-SAFE: it has no thread-local storage, and the same rules apply.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "platform/helper_thread.h"
#include "platform/thread_inspector.h"
#include "recorder/clock_pool.h"
#include "recorder/core.h"
#include "recorder/roster.h"
#include "recorder/watcher.h"

namespace strobo::recorder {

class Helper {
 public:
  Helper(Core& core, void* walker_memory);

  // For the program's threads, one at a time. What it knows outlasts a pause.
  bool start();
  void pause();

  // For any of the program's threads. Each returns when it is done, or when it has waited long enough.
  void settle();     // Brings the recording up to date, since the process may end at once.
  void shut_down();  // The same, and ends all sampling in this process.

 private:
  void run(bool has_descriptors);
  void serve(Thread& thread, uint32_t requests);
  void review(Thread& thread);
  void set_armed(Thread& thread, bool armed);
  void dismiss(Thread& thread, const WaitLedger::Reading& end, bool ended_itself);
  void interrupt_running_threads();
  void tend_threads();
  void discover_threads();
  void adopt_thread(platform::ThreadId id);
  void settle_threads();
  void settle_outside_threads(const Thread& any, int64_t process_cpu);
  void write_health();
  bool must_stop(int64_t now) const;
  void stop_sampling();

  Core& core_;
  platform::HelperThread thread_;

  // The program's threads set these and ring the doorbell. The helper answers in `settled_`.
  std::atomic<bool> pausing_{false};
  std::atomic<uint32_t> settles_asked_{0};
  std::atomic<uint32_t> settled_{0};

  // For the helper alone. Starting and joining the thread order them between one run and the next.
  ChunkWriter writer_;
  platform::ThreadInspector inspector_;
  ClockPool clocks_;
  Watcher watcher_;
  int64_t earlier_cpu_ = 0;    // Its own, before a pause.
  int64_t cpu_explained_ = 0;  // The process's, apart from the helper and the threads in the roster.
  std::array<platform::ThreadId, 64> strangers_{};  // Unknown threads that the last search found.
  Roster roster_;
  std::array<platform::ThreadId, ThreadRegistry::kMaxThreads> listing_;  // Left untouched until used.
};

}  // namespace strobo::recorder
