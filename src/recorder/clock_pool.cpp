// SIGNAL-SAFE.
#include "recorder/clock_pool.h"

#include <algorithm>

#include "platform/clock.h"
#include "platform/text_buffer.h"

namespace strobo::recorder {

void ClockPool::open(bool has_descriptors) {
  clocks_.reset();
  core_.user_clocks_refused.store(!core_.settings.wants_user_clocks() || !has_descriptors || clocks_.capacity() == 0 ||
                                  !platform::UserClocks::can_repeat());
}

format::Source ClockPool::source() const {
  if (core_.settings.source >= format::Source::kThread) return core_.settings.source;
  return ever_worked_ || !core_.user_clocks_refused.load() ? format::Source::kPerf : format::Source::kCpuTimer;
}

std::optional<size_t> ClockPool::find_free(int64_t now) {
  const std::span holders = std::span(holders_).first(clocks_.capacity());
  if (const auto free = std::ranges::find(holders, nullptr); free != holders.end()) return free - holders.begin();
  for (size_t index = 0; index < holders.size(); ++index) {
    const int64_t idle_before =
        now - std::max(20 * platform::kMillisecond, 2 * core_.periods_of(*holders[index]).clock);
    if (given_at_[index] < idle_before && holders[index]->life.last_sample_at.load() < idle_before) {
      take_back(*holders[index]);
      return index;
    }
  }
  return std::nullopt;
}

void ClockPool::give(Thread& thread) {
  ThreadLife& life = thread.life;
  if (life.user_clock || !life.armed.load() || core_.user_clocks_refused.load()) return;
  const int64_t now = platform::now();
  const std::optional<size_t> index = find_free(now);
  if (!index) return;
  if (const int error = clocks_.open(*index, thread.last_id, thread.cookie, life.first_period); error != 0) {
    if (platform::UserClocks::is_refusal(error)) refuse(error);
    return;
  }
  if (clocks_.can_fire_once()) {
    clocks_.fire_once(*index);
    life.first_period_ends.store(platform::cpu_time(thread.last_id).value_or(0) + life.first_period);
  } else {
    clocks_.repeat(*index, core_.periods_of(thread).clock);
  }
  life.user_clock = index;
  life.has_user_clock.store(true);
  holders_[*index] = &thread;
  given_at_[*index] = now;
  ever_worked_ = true;
}

void ClockPool::refuse(int error) {
  core_.user_clocks_refused.store(true);
  std::array<char, 160> text{};
  core_.output.notice(Topic::kClocks, platform::TextBuffer(text)
                                          .add("A process was refused perf clocks (error ")
                                          .add(error)
                                          .add("), so CPU timers sampled it at the kernel's tick rate.")
                                          .view());
}

void ClockPool::repeat(Thread& thread) {
  ThreadLife& life = thread.life;
  if (!life.user_clock) return;
  const Periods periods = core_.periods_of(thread);
  clocks_.repeat(*life.user_clock, periods.clock);
  const int64_t stood_since = life.first_period_ends.exchange(0);
  if (stood_since == 0) return;
  const int64_t gap = platform::cpu_time(thread.last_id).value_or(0) - stood_since;
  life.cpu.add_gap(std::clamp<int64_t>(gap, 0, periods.timer));
}

void ClockPool::take_back(Thread& thread) {
  ThreadLife& life = thread.life;
  if (!life.user_clock) return;
  life.has_user_clock.store(false);
  clocks_.close(*life.user_clock);
  holders_[*life.user_clock] = nullptr;
  life.user_clock.reset();
}

}  // namespace strobo::recorder
