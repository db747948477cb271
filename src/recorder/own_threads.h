// The library's threads, which the helper must tell from the program's. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "platform/clock.h"
#include "platform/mutex.h"
#include "platform/thread_inspector.h"
#include "platform/threads.h"

namespace strobo::recorder {

// Zeroed memory is an empty list. Any thread changes it, and each change is ordered.
class OwnThreads {
 public:
  using Ids = std::array<platform::ThreadId, 256>;

  // Goes up before a thread is made, and down once it has been entered.
  std::atomic<uint32_t> starting;

  // One that finds no room counts as the program's.
  void enter(platform::ThreadId id) { replace(0, id); }

  // By the thread itself, as its last step.
  void leave() {
    const platform::ThreadId id = platform::own_thread_id();
    latest_leavers_[leaver_count_.fetch_add(1) % latest_leavers_.size()].store(id);
    if (replace(id, 0)) ended_cpu_.fetch_add(platform::own_cpu_time());
  }

  // With zeros in the free places.
  Ids ids() const {
    Ids copy{};
    for (size_t index = 0; index < copy.size(); ++index) copy[index] = ids_[index].load();
    return copy;
  }

  // How many the system may list now. They are counted in the order of a thread's life, so that none slips through.
  size_t most_listed() const {
    const auto is_listed = [](platform::ThreadId id) { return id != 0 && platform::cpu_time(id); };
    size_t count = starting.load();
    count += std::ranges::count_if(ids_, is_listed);
    return count + std::ranges::count_if(latest_leavers_, is_listed);
  }

  // Of all that there have been. It may miss one that is leaving just now.
  int64_t cpu_time() const {
    int64_t total = ended_cpu_.load();
    for (const platform::ThreadId id : ids()) total += id != 0 ? platform::cpu_time(id).value_or(0) : 0;
    return total;
  }

  // The system lists a thread for a moment after it has left. A debugger can keep it there, so the wait has an end.
  // The last thread to end gives the process its exit status, so one that left a while ago matters too.
  void await_end_of_leavers() {
    const Ids staying = ids();
    const int64_t deadline = platform::now() + platform::kSecond;
    for (std::atomic<platform::ThreadId>& leaver : latest_leavers_) {
      const platform::ThreadId id = leaver.exchange(0);
      if (id == platform::own_thread_id()) continue;
      while (id != 0 && std::ranges::count(staying, id) == 0 && platform::cpu_time(id) && platform::now() < deadline) {
        platform::Doorbell().wait(0, platform::now() + 20 * platform::kMicrosecond);
      }
    }
  }

  // Strobo's threads must not keep the process alive once the program's have all ended. These are listed before the
  // count and seen alive after it, so they were among those counted. `unlisted` are the others of Strobo's that surely
  // live. With none of these to end the process, the caller must: it gets the exit status.
  std::optional<int> end_process_if_alone(platform::ThreadInspector& inspector, size_t unlisted) {
    const std::optional<int> status = inspector.main_thread_exit_status();
    if (!status) return std::nullopt;
    const Ids listed = ids();
    const size_t count = inspector.count();
    const size_t living = std::ranges::count_if(listed, [](auto id) { return id != 0 && platform::cpu_time(id); });
    if (count != living + unlisted + 1) return std::nullopt;
    if (living == 0) return status;
    if (!has_verdict_.exchange(true)) are_alone.store(true);
    doorbell.ring();
    return std::nullopt;
  }

  // Set once, when all the program's threads have ended. Whichever of these clears it must end the process.
  std::atomic<bool> are_alone;
  platform::Doorbell doorbell;

 private:
  bool replace(platform::ThreadId old_id, platform::ThreadId new_id) {
    for (std::atomic<platform::ThreadId>& place : ids_) {
      if (platform::ThreadId expected = old_id; place.compare_exchange_strong(expected, new_id)) return true;
    }
    return false;
  }

  std::array<std::atomic<platform::ThreadId>, std::tuple_size_v<Ids>> ids_;
  std::array<std::atomic<platform::ThreadId>, 16> latest_leavers_;
  std::atomic<uint32_t> leaver_count_;
  std::atomic<int64_t> ended_cpu_;
  std::atomic<bool> has_verdict_;
};

}  // namespace strobo::recorder
