#include "export/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <queue>
#include <ranges>
#include <set>

#include "profile/quantities.h"

namespace strobo::exports {
namespace {

using profile::kNone;
using profile::Marker;
using profile::Recording;

// Places a thread's stretches from the last to the first. Until then, the `start` of each holds its duration.
class Placer {
 public:
  Placer(const Recording& recording, std::vector<Stretch> stretches)
      : interval_ns_(recording.session.interval_ns), samples_(std::move(stretches)) {
    const auto order = [](const Stretch& stretch) { return std::pair(stretch.end, stretch.sample); };
    if (!std::ranges::is_sorted(samples_, {}, order)) std::ranges::sort(samples_, {}, order);
    const auto is_interval = [&](const Stretch& stretch) {
      return recording.activities[stretch.activity].is_interval();
    };
    placed_.reserve(samples_.size());
    std::ranges::copy_if(samples_, std::back_inserter(intervals_), is_interval);
    std::erase_if(samples_, is_interval);
  }

  std::vector<Stretch> place() {
    for (Stretch& sample : std::views::reverse(samples_)) {
      move_back_to(sample.end);
      sample.end = cursor_;
      cursor_ -= std::min(cursor_, sample.start);
    }
    cursor_ = kNever;
    for (const Stretch& interval : std::views::reverse(intervals_)) pour(interval);
    while (!samples_.empty()) take_sample();

    // What found no room before the start of the recording pushes the rest on.
    std::ranges::reverse(placed_);
    uint64_t last_end = 0;
    for (Stretch& stretch : placed_) {
      const uint64_t duration = stretch.start;
      stretch.start = std::max(last_end, stretch.end - std::min(stretch.end, duration));
      last_end = stretch.end = stretch.start + duration;
    }
    return std::move(placed_);
  }

 private:
  static constexpr uint64_t kNever = ~uint64_t{0};

  void move_back_to(uint64_t time) {
    if (cursor_ == kNever || (cursor_ > time && cursor_ - time > interval_ns_)) cursor_ = time;
  }

  void add(const Stretch& stretch) {
    placed_.push_back(stretch);
    cursor_ = stretch.end - std::min(stretch.end, stretch.start);
  }

  void take_sample() {
    add(samples_.back());
    samples_.pop_back();
  }

  void pour(Stretch interval) {
    while (!samples_.empty() && samples_.back().end > interval.end) take_sample();
    move_back_to(interval.end);
    for (uint64_t left = interval.start; left != 0;) {
      interval.start = samples_.empty() ? left : std::min(left, cursor_ - samples_.back().end);
      interval.end = cursor_;
      if (interval.start != 0) add(interval);
      if ((left -= interval.start) != 0) take_sample();
    }
  }

  uint64_t interval_ns_;
  std::vector<Stretch> samples_;  // Those that are not yet in `placed_`.
  std::vector<Stretch> intervals_;
  std::vector<Stretch> placed_;
  uint64_t cursor_ = kNever;  // Where the earliest that has been placed begins.
};

void add_samples(const profile::Profile& profile, std::vector<Strand>& threads) {
  const Recording& recording = profile.recording();
  const profile::Samples& samples = recording.samples;
  std::vector<size_t> counts(threads.size());
  for (const profile::Row& row : profile.rows()) {
    if (profile.weight(row) != 0) counts[profile.activity(row).thread] += row.count;
  }
  for (size_t i = 0; i < threads.size(); ++i) threads[i].stretches.reserve(counts[i]);
  for (uint32_t i = 0; i < samples.size(); ++i) {
    const profile::Activity& activity = recording.activities[samples.activity[i]];
    const std::optional<profile::Profile::Part> part = profile.part_of(i);
    if (!part || part->duration_ns == 0) continue;
    if (profile.metric() == profile::Metric::kCpu && !activity.is_running()) continue;
    const uint64_t end = std::max<int64_t>(0, recording.since_start(part->end));
    threads[activity.thread].stretches.push_back({part->duration_ns, end, i, samples.stack[i], samples.activity[i]});
  }
  for (Strand& thread : threads) thread.stretches = Placer(recording, std::move(thread.stretches)).place();
}

// The strands of tracks are added after those of the threads.
void add_markers(const profile::Profile& profile, std::vector<Strand>& strands) {
  const Recording& recording = profile.recording();
  std::map<std::pair<uint32_t, uint32_t>, size_t> tracks;
  for (const uint32_t index : profile.markers()) {
    const Marker& marker = recording.markers[index];
    size_t strand = marker.thread;
    if (marker.thread == kNone) {
      strand = tracks.try_emplace({marker.process, marker.track}, strands.size()).first->second;
      if (strand == strands.size())
        strands.push_back({.process = marker.process, .name = recording.texts[marker.track]});
    }
    strands[strand].markers.push_back(index);
  }
  // A marker is written as it ends, so of two that coincide the later is the outer.
  for (Strand& strand : strands) {
    std::ranges::sort(strand.markers, {}, [&](uint32_t index) {
      return std::tuple(recording.markers[index].start, ~recording.markers[index].end, ~index);
    });
  }
}

}  // namespace

Timeline::Timeline(const profile::Profile& profile) : recording_(profile.recording()) {
  for (uint32_t i = 0; i < recording_.threads.size(); ++i) {
    strands_.push_back({.process = recording_.threads[i].process, .thread = i, .name = recording_.threads[i].name});
  }
  add_samples(profile, strands_);
  add_markers(profile, strands_);
  std::erase_if(strands_, [](const Strand& strand) { return strand.stretches.empty() && strand.markers.empty(); });

  std::vector<bool> shown(recording_.processes.size());
  for (const Strand& strand : strands_) shown[strand.process] = true;
  for (const profile::Counter& counter : recording_.counters) {
    if (!shown[counter.process] && !profile.is_filtered()) {
      strands_.push_back({.process = counter.process, .name = recording_.processes[counter.process].name()});
      shown[counter.process] = true;
    }
    if (shown[counter.process]) counters_.push_back(&counter);
  }
  std::ranges::sort(strands_, {}, [&](const Strand& strand) {
    const bool is_main = strand.thread != kNone && recording_.threads[strand.thread].is_main;
    return std::tuple(strand.process, !is_main, strand.thread, strand.name);
  });
  choose_ids();
}

void Timeline::choose_ids() {
  const uint32_t first_made_up = next_id_;
  size_t replaced = 0;
  const auto unique = [&](std::set<uint32_t>& taken, uint32_t id) {
    if (id != 0 && id < first_made_up && taken.insert(id).second) return id;
    ++replaced;
    return unused_id();
  };
  std::set<uint32_t> pids;
  std::set<uint32_t> tids;
  pids_.resize(recording_.processes.size());
  for (Strand& strand : strands_) {
    const uint32_t own_pid = recording_.processes[strand.process].pid;
    uint32_t& pid = pids_[strand.process];
    if (pid == 0) pid = unique(pids, own_pid);
    if (strand.thread == kNone) {
      strand.id = unused_id();
    } else {
      const uint32_t tid = recording_.threads[strand.thread].tid;
      const bool follows_pid = tid == own_pid && pid != own_pid && tids.insert(pid).second;
      strand.id = follows_pid ? pid : unique(tids, tid);
    }
  }
  if (replaced == 0) return;
  id_notes_.push_back(fmt::format("{} a made-up id, from {} up, in place of one that was unknown or used twice.",
                                  profile::format_count(replaced, "process or thread has", "processes or threads have"),
                                  first_made_up));
}

const Strand* Timeline::busiest() const {
  const Strand* busiest = nullptr;
  std::pair<uint64_t, uint64_t> most;
  for (const Strand& strand : strands_) {
    std::pair<uint64_t, uint64_t> times;
    for (const Stretch& stretch : strand.stretches) {
      if (recording_.activities[stretch.activity].is_running()) times.first += stretch.duration_ns();
      times.second += stretch.duration_ns();
    }
    if (times > most) busiest = &strand;
    most = std::max(most, times);
  }
  return busiest;
}

std::vector<std::vector<uint32_t>> marker_lanes(const Recording& recording, const Strand& strand) {
  using Busy = std::pair<uint64_t, size_t>;  // Until when, and which lane.
  std::vector<std::vector<uint32_t>> lanes;
  std::vector<uint64_t> open_ends;
  std::priority_queue<Busy, std::vector<Busy>, std::greater<>> others;
  if (!strand.markers.empty()) lanes.emplace_back();
  for (const uint32_t index : strand.markers) {
    const Marker& marker = recording.markers[index];
    while (!open_ends.empty() && open_ends.back() <= marker.start) open_ends.pop_back();
    size_t lane = 0;
    if (open_ends.empty() || marker.end <= open_ends.back()) {
      open_ends.push_back(marker.end);
    } else {
      lane = !others.empty() && others.top().first <= marker.start ? others.top().second : lanes.size();
      lane == lanes.size() ? void(lanes.emplace_back()) : others.pop();
      others.emplace(marker.end, lane);
    }
    lanes[lane].push_back(index);
  }
  return lanes;
}

}  // namespace strobo::exports
