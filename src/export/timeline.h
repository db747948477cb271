// A profile laid out in time, as the formats that have a time axis need it. Times count from the recording's start.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "export/export.h"

namespace strobo::exports {

// The time that a sample stands for, exactly as long as its weight. A running sample is moved as little as keeps it
// from overlapping the next, or from leaving a gap of under an interval. A wait may be the sum of several short ones,
// so it fills the gaps before its end, in as many stretches as that takes.
struct Stretch {
  uint64_t start = 0;
  uint64_t end = 0;
  uint32_t sample = 0;
  uint32_t stack = 0;
  uint32_t activity = 0;

  uint64_t duration_ns() const { return end - start; }
};

// A thread, or a track such as a GPU's queue.
struct Strand {
  uint32_t process = 0;
  uint32_t thread = profile::kNone;
  std::string_view name;
  uint32_t id = 0;
  std::vector<Stretch> stretches;  // By time.
  std::vector<uint32_t> markers;   // By start, and the longer first.
};

class Timeline {
 public:
  // Only the samples that weigh something in the profile's metric, which must be CPU or wall time.
  explicit Timeline(const profile::Profile& profile);

  // Those that have anything, by process, with main threads first and tracks last.
  const std::vector<Strand>& strands() const { return strands_; }

  // The counters of the processes that have a strand.
  const std::vector<const profile::Counter*>& counters() const { return counters_; }

  // Viewers take an id to be unique, so one that the system used twice is replaced the second time.
  uint32_t pid(uint32_t process) const { return pids_[process]; }
  uint32_t unused_id() { return next_id_++; }
  const Notes& id_notes() const { return id_notes_; }

  // With the most running time, or failing that the most time. Null if there are no samples.
  const Strand* busiest() const;

 private:
  void choose_ids();

  const profile::Recording& recording_;
  std::vector<Strand> strands_;
  std::vector<const profile::Counter*> counters_;
  std::vector<uint32_t> pids_;
  uint32_t next_id_ = 1'000'000'000;
  Notes id_notes_;
};

// A strand's markers in lanes, so that any two in a lane are apart or nested. All that fit are in the first.
std::vector<std::vector<uint32_t>> marker_lanes(const profile::Recording& recording, const Strand& strand);

// Unique for each task in the recording, and never 0.
inline uint64_t flow_id(const profile::Marker& task) { return (uint64_t{task.process} + 1) << 44 ^ task.id; }

// Rounds an instant, so that what is measured between two of them is right on average.
constexpr uint64_t microseconds(uint64_t ns) { return ns / 1000 + (ns % 1000 >= 500 ? 1 : 0); }

// How many parts of about `length` a duration makes, and where each begins.
constexpr uint64_t count_parts(uint64_t duration, uint64_t length) {
  return duration < length ? 1 : (duration + length / 2) / length;
}
constexpr uint64_t part_offset(uint64_t duration, uint64_t part, uint64_t parts) {
  return duration / parts * part + duration % parts * part / parts;
}

}  // namespace strobo::exports
