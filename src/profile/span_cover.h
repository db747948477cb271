// Which samples lie inside some of a recording's spans.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profile/recording.h"

namespace strobo::profile {

// A union of stretches of time.
class TimeSet {
 public:
  void add(uint64_t start, uint64_t end) { stretches_.push_back({start, end}); }

  // Call after the last add(), and before the rest.
  void merge();

  bool contains(uint64_t time) const;

  // How much of it lies before `time`.
  uint64_t until(uint64_t time) const;

 private:
  struct Stretch {
    uint64_t start;
    uint64_t end;
    uint64_t earlier = 0;  // The length of those before it.
  };

  const Stretch* last_begun(uint64_t time) const;

  std::vector<Stretch> stretches_;
};

// What a sample says was open decides, since that was read with its stack. A span that no sample names, such as one
// that was reported only at its end, goes by its times.
class SpanCover {
 public:
  // `spans` are indexes of markers. Those on tracks cover nothing. The recording must outlive this.
  SpanCover(const Recording& recording, const std::vector<uint32_t>& spans);

  // How much of a sample is inside, when `duration` of it up to `end` is under question.
  std::optional<uint64_t> part(size_t sample, uint64_t end, uint64_t duration) const;

  bool contains(uint32_t thread, uint64_t time) const { return all_[thread].contains(time); }

 private:
  const Recording* recording_;
  std::vector<bool> links_;      // For each of Recording::open_spans.
  std::vector<TimeSet> all_;     // For each thread, as is the next.
  std::vector<TimeSet> unseen_;  // The spans that no sample names.
};

}  // namespace strobo::profile
