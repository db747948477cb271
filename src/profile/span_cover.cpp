#include "profile/span_cover.h"

#include <algorithm>

namespace strobo::profile {

void TimeSet::merge() {
  std::ranges::sort(stretches_, {}, &Stretch::start);
  std::vector<Stretch> merged;
  for (const Stretch& next : stretches_) {
    if (merged.empty()) {
      merged.push_back(next);
    } else if (Stretch& last = merged.back(); next.start <= last.end) {
      last.end = std::max(last.end, next.end);
    } else {
      merged.push_back({next.start, next.end, last.earlier + (last.end - last.start)});
    }
  }
  stretches_ = std::move(merged);
}

const TimeSet::Stretch* TimeSet::last_begun(uint64_t time) const {
  const auto after = std::ranges::upper_bound(stretches_, time, {}, &Stretch::start);
  return after == stretches_.begin() ? nullptr : &*(after - 1);
}

bool TimeSet::contains(uint64_t time) const {
  const Stretch* stretch = last_begun(time);
  return stretch != nullptr && time <= stretch->end;
}

uint64_t TimeSet::until(uint64_t time) const {
  const Stretch* stretch = last_begun(time);
  return stretch == nullptr ? 0 : stretch->earlier + (std::min(time, stretch->end) - stretch->start);
}

SpanCover::SpanCover(const Recording& recording, const std::vector<uint32_t>& spans)
    : recording_(&recording),
      links_(recording.open_spans.size()),
      all_(recording.threads.size()),
      unseen_(recording.threads.size()) {
  std::vector<bool> chosen(recording.markers.size());
  for (const uint32_t index : spans) {
    const Marker& span = recording.markers[index];
    if (span.thread == kNone) continue;
    chosen[index] = true;
    all_[span.thread].add(span.start, span.end);
    if (!span.seen_open) unseen_[span.thread].add(span.start, span.end);
  }
  for (TimeSet& times : all_) times.merge();
  for (TimeSet& times : unseen_) times.merge();
  for (size_t link = 1; link < links_.size(); ++link) {
    links_[link] = chosen[recording.open_spans[link].marker] || links_[recording.open_spans[link].outer];
  }
}

std::optional<uint64_t> SpanCover::part(size_t sample, uint64_t end, uint64_t duration) const {
  const Samples& samples = recording_->samples;
  if (!samples.spans.empty() && links_[samples.spans[sample]]) return duration;
  const Activity& activity = recording_->activities[samples.activity[sample]];
  const TimeSet& times = unseen_[activity.thread];
  // As with a range, a sample at the very start stands for the time before it.
  if (!activity.is_interval())
    return end != 0 && times.until(end - 1) != times.until(end) ? std::optional(duration) : std::nullopt;
  const uint64_t inside = times.until(end) - times.until(end - std::min(end, duration));
  return inside == 0 ? std::nullopt : std::optional(inside);
}

}  // namespace strobo::profile
