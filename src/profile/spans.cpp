#include "profile/spans.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>

#include "profile/text.h"

namespace strobo::profile {
namespace {

using format::MarkerRole;
using Test = std::function<bool(const Marker&)>;

Spread spread_of(std::vector<uint64_t> values) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  const auto percentile = [&](size_t percent) { return values[(values.size() * percent + 99) / 100 - 1]; };
  return {percentile(50), percentile(99), values.back()};
}

std::vector<uint32_t> markers_where(const Profile& profile, const Test& wanted) {
  std::vector<uint32_t> markers = profile.markers();
  std::erase_if(markers, [&](uint32_t index) { return !wanted(profile.recording().markers[index]); });
  return markers;
}

std::vector<SpanGroup> group(const Recording& recording, const std::vector<uint32_t>& spans) {
  using Order = std::pair<uint64_t, uint32_t>;  // An inverted time, and an index to settle ties.
  std::map<uint64_t, std::vector<Order>> by_name;
  for (const uint32_t index : spans) {
    const Marker& span = recording.markers[index];
    by_name[pack(span.name, span.track)].emplace_back(~span.duration_ns(), index);
  }

  std::multimap<double, SpanGroup, std::greater<>> by_total;
  for (auto& [key, orders] : by_name) {
    std::ranges::sort(orders);
    const Marker& first = recording.markers[orders.front().second];
    SpanGroup entry{recording.texts[first.name], recording.texts[first.track]};
    std::vector<uint64_t> durations;
    double total = 0;
    for (const auto& [inverted, index] : orders) {
      entry.instances.push_back(index);
      entry.unfinished += recording.markers[index].unfinished ? 1 : 0;
      total += static_cast<double>(durations.emplace_back(~inverted));
    }
    entry.durations = spread_of(std::move(durations));
    by_total.emplace(total, std::move(entry));
  }

  std::vector<SpanGroup> groups;
  groups.reserve(by_total.size());
  for (auto& [total, entry] : by_total) groups.push_back(std::move(entry));
  return groups;
}

std::vector<uint32_t> find_named(const Profile& profile, std::string_view name, std::string_view option,
                                 std::string_view what, const Test& is_such) {
  const Recording& recording = profile.recording();
  std::vector<uint32_t> found = markers_where(
      profile, [&](const Marker& marker) { return is_such(marker) && recording.texts[marker.name] == name; });
  if (!found.empty()) return found;
  std::set<std::string_view> known;
  for (const Marker& marker : recording.markers) {
    if (is_such(marker)) known.insert(recording.texts[marker.name]);
  }
  throw std::runtime_error(
      known.contains(name)
          ? fmt::format("{}: the filter leaves no {} named '{}'", option, what, name)
          : fmt::format("{}: no {} is named '{}'; the recording has {}", option, what, name, some_of(known)));
}

}  // namespace

std::vector<SpanGroup> span_groups(const Profile& profile) {
  return group(profile.recording(), markers_where(profile, [](const Marker& marker) {
                 return marker.role == MarkerRole::kSpan || marker.role == MarkerRole::kFrame;
               }));
}

std::vector<SpanGroup> spans_named(const Profile& profile, std::string_view name, std::string_view option) {
  return group(profile.recording(), find_named(profile, name, option, "span", &Marker::is_span));
}

std::vector<uint32_t> markers_named(const Profile& profile, std::optional<std::string_view> name,
                                    std::string_view option) {
  const Test was_written = [](const Marker& marker) { return !marker.unfinished; };
  return name ? find_named(profile, *name, option, "marker", was_written) : markers_where(profile, was_written);
}

std::vector<TaskGroup> task_groups(const Profile& profile) {
  const Recording& recording = profile.recording();
  const auto is_run = [](const Marker& marker) {
    return marker.role == MarkerRole::kTaskRun && marker.thread != kNone;
  };
  std::vector<TaskGroup> tasks;
  for (const SpanGroup& runs : group(recording, markers_where(profile, is_run))) {
    std::vector<uint64_t> waits;
    std::set<std::string_view> posters;
    std::set<std::string_view> runners;
    for (const uint32_t index : runs.instances) {
      const Marker& run = recording.markers[index];
      if (run.posted_at != 0) waits.push_back(run.start - std::min(run.start, run.posted_at));
      if (run.posted_by != kNone) posters.insert(recording.threads[run.posted_by].name);
      runners.insert(recording.threads[run.thread].name);
    }
    tasks.push_back({runs.name, runs.instances.size(), !waits.empty(), spread_of(waits), runs.durations,
                     std::vector(posters.begin(), posters.end()), std::vector(runners.begin(), runners.end())});
  }
  return tasks;
}

std::vector<TrackUse> track_uses(const Profile& profile) {
  const Recording& recording = profile.recording();
  std::map<std::string_view, std::pair<uint64_t, TimeSet>> tracks;
  for (const uint32_t index : profile.markers()) {
    const Marker& span = recording.markers[index];
    if (span.track == 0 || !span.is_span()) continue;
    auto& [count, times] = tracks[recording.texts[span.track]];
    ++count;
    times.add(span.start, span.end);
  }
  std::vector<TrackUse> uses;
  for (auto& [name, track] : tracks) {
    auto& [count, times] = track;
    times.merge();
    const uint64_t start = recording.start_time;
    uses.push_back({name, count, times.until(start + profile.to_ns()) - times.until(start + profile.from_ns())});
  }
  return uses;
}

}  // namespace strobo::profile
