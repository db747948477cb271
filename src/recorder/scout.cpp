// SIGNAL-SAFE.
#include "recorder/scout.h"

#include <algorithm>
#include <utility>

#include "platform/own_thread.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {

void Scout::search() {
  const OwnThreads::Ids library = core_.own_threads.ids();
  const size_t own = 1 + library.size() - std::ranges::count(library, 0);
  const size_t count = inspector_.count();
  if (count == own + 1) notice_end_of_program();
  // Equal counts can also be a thread that has ended and one that is new. An agent hears of nearly all of those.
  const bool expects_stranger = count != own + steward_.thread_count();
  if (!expects_stranger && core_.has_agent()) return;
  const int64_t pause_per_cost = expects_stranger ? 100 : 1000;
  if (platform::now() - listed_at_ >= std::min(listing_cost_ * pause_per_cost, platform::kSecond)) search_thoroughly();
}

void Scout::search_thoroughly() {
  const int64_t born_after = std::exchange(listed_at_, platform::now());
  const int64_t cpu_before = platform::own_cpu_time();
  const std::span<platform::ThreadId> ids = inspector_.list(listing_);
  listing_cost_ = platform::own_cpu_time() - cpu_before;
  // In this order, any of the library's that was listed is either starting or entered.
  const bool library_starts_one = core_.own_threads.starting.load() != 0;
  const OwnThreads::Ids library = core_.own_threads.ids();
  const platform::ThreadId own_id = platform::own_thread_id();
  for (const platform::ThreadId id : ids) {
    if (id == own_id || core_.threads.find(id) != nullptr || std::ranges::count(library, id) != 0) continue;
    if (library_starts_one && platform::cpu_time(id).value_or(0) < platform::kMillisecond) continue;
    // Under an agent the main thread announces itself. One that has ended stays in the list.
    if (id == core_.main_thread && (core_.has_agent() || inspector_.main_thread_exit_status())) continue;
    adopt(id, born_after);
  }
}

void Scout::adopt(platform::ThreadId id, int64_t born_after) {
  const std::optional<platform::ThreadName> name = inspector_.name(id);
  const std::optional<int64_t> cpu = platform::cpu_time(id);
  if (!cpu || !name) return;
  Thread* thread = nullptr;
  {
    const platform::Lock lock(core_.membership);
    if (core_.threads.find(id) != nullptr || core_.leavers.has(id, platform::now(), core_.threads.slots_used())) return;
    thread = enrol_thread(core_, {.id = id, .name = *name, .discovered = true, .cpu_accounted = *cpu});
  }
  if (thread != nullptr) steward_.adopt(*thread, *cpu, std::min(*cpu, platform::now() - born_after));
}

void Scout::notice_end_of_program() {
  const std::optional<int> status = core_.own_threads.end_process_if_alone(inspector_, 1);
  if (!status) return;
  steward_.settle();
  platform::end_process(*status);
}

}  // namespace strobo::recorder
