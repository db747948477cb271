// A profile in other tools' formats. The commands and the public interface know formats only through this.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace strobo::exports {

// Takes the output, a piece at a time.
using Sink = std::function<void(std::string_view)>;

// Sentences about what this export lacks or has changed.
using Notes = std::vector<std::string>;

enum class Clock : uint8_t { kWall, kThreadCpu, kDual };

// In the order of Clock.
std::vector<std::string> clock_names();

struct Options {
  std::optional<Clock> clock;  // For ART. By default, all that the recording has.
  bool with_source = false;    // For the page: the lines of source files around those that have a cost.
  std::vector<std::string> source_dirs;
};

// What a recording may have, and a format may have no place for.
enum Content : uint16_t {
  kThreads = 1 << 0,
  kTimes = 1 << 1,
  kOtherMetrics = 1 << 2,
  kLines = 1 << 3,
  kTags = 1 << 4,
  kStates = 1 << 5,
  kMarkers = 1 << 6,
  kMarkerStacks = 1 << 7,
  kCounters = 1 << 8,
  kDelays = 1 << 9,
  kAllocations = 1 << 10,
};

struct Format {
  std::string_view name;
  std::string_view extensions;  // Between spaces.
  Notes (*writer)(const profile::Profile& profile, const Options& options, const Sink& sink) = nullptr;
  unsigned holds = 0;  // Of Content.
  bool is_binary = false;
  bool is_gzipped = false;
  bool is_timeline = false;  // It needs to know when each sample fell, and has only time as a weight.
  bool shows_waits = false;  // Its viewers show when a thread ran, so it has wall time unless told otherwise.
  bool only_counts = false;  // All of its samples weigh the same.

  // The metric to use if the user has chosen none.
  profile::Metric default_metric(const profile::Recording& recording) const;

  // Throws std::runtime_error, before writing anything, if the format cannot hold the profile or the output would be
  // unreasonably large.
  Notes write(const profile::Profile& profile, const Options& options, const Sink& sink) const;

  // A sentence that lists what the profile has and the format has no place for.
  std::optional<std::string> left_out(const profile::Profile& profile) const;
};

std::vector<std::string> format_names();

// These throw std::runtime_error, listing the names, if there is no such format.
const Format& find_format(std::string_view name);
const Format& format_of_file(std::string_view path);

}  // namespace strobo::exports
