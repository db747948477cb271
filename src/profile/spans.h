// A profile's markers summed by name. Markers are given by their index in Recording::markers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace strobo::profile {

// Each is a value that occurred: the smallest that so many percent do not exceed.
struct Spread {
  uint64_t p50_ns = 0;
  uint64_t p99_ns = 0;
  uint64_t max_ns = 0;
};

// The spans with one name on threads, or on one track. An unfinished one counts as far as it was seen.
struct SpanGroup {
  std::string_view name;
  std::string_view track;
  std::vector<uint32_t> instances;  // Slowest first. Never empty.
  uint64_t unfinished = 0;
  Spread durations;
};

// Spans and frames, by falling total time.
std::vector<SpanGroup> span_groups(const Profile& profile);

// The same for one name, which may also be a task's. This and the next throw std::runtime_error if there is none; the
// message begins with `option`.
std::vector<SpanGroup> spans_named(const Profile& profile, std::string_view name, std::string_view option);
std::vector<uint32_t> markers_named(const Profile& profile, std::optional<std::string_view> name,
                                    std::string_view option);

struct TaskGroup {
  std::string_view name;
  uint64_t count = 0;  // Of runs.
  bool has_waits = false;
  Spread waits;  // From post to run, where the post is known.
  Spread runs;
  std::vector<std::string_view> posted_by;  // The names of threads, in order.
  std::vector<std::string_view> run_by;
};

// By falling total time of their runs.
std::vector<TaskGroup> task_groups(const Profile& profile);

struct TrackUse {
  std::string_view name;
  uint64_t spans = 0;
  uint64_t busy_ns = 0;  // In the profile's range, with nested spans counted once.
};

// By name.
std::vector<TrackUse> track_uses(const Profile& profile);

}  // namespace strobo::profile
