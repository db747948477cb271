#include "profile/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "profile/flat_index.h"
#include "profile/text.h"

namespace strobo::profile {
namespace {

uint64_t saturated_sum(uint64_t a, uint64_t b) { return a + std::min(b, ~a); }

void check_metric(const Recording& recording, Metric metric) {
  if (recording.has(metric)) return;
  if (recording.session.mode == format::Mode::kStates) {
    throw std::runtime_error("--metric cpu: a recording of states alone has only wall time");
  }
  std::set<std::string_view> names;
  for (const Metric present : recording.present_metrics()) names.insert(recording.info(present).name);
  throw std::runtime_error(
      fmt::format("--metric {}: this file has only {}", recording.info(metric).name, some_of(names)));
}

}  // namespace

Profile::Profile(const Recording& recording, std::optional<Metric> metric, const Filter& filter)
    : recording_(&recording),
      functions_(std::make_shared<Functions>(recording)),
      metric_(metric.value_or(recording.default_metric)),
      chosen_activities_(recording.activities.size(), true),
      chosen_stacks_(recording.stacks.size(), true) {
  check_metric(recording, metric_);
  set_range(filter);
  sum_samples();
  choose_markers();
  if (rows_.empty() && markers_.empty() && recording.samples.size() != 0) {
    throw std::runtime_error("no samples lie between --from and --to");
  }
  apply(filter);
}

void Profile::set_range(const Filter& filter) {
  if (!recording_->has_times && (filter.from_ns || filter.to_ns)) {
    throw std::runtime_error("--from and --to need times, which a pprof or folded file does not have");
  }
  const uint64_t duration = recording_->duration_ns();
  from_ns_ = filter.from_ns.value_or(0);
  to_ns_ = std::min(filter.to_ns.value_or(duration), duration);
  if (filter.to_ns && *filter.to_ns <= from_ns_) throw std::runtime_error("--to must be later than --from");
  if (from_ns_ > to_ns_) {
    throw std::runtime_error(fmt::format("--from is past the end of the recording, which lasts {:.3f} s",
                                         static_cast<double>(duration) / 1e9));
  }
  if (from_ns_ != 0) from_ = recording_->start_time + from_ns_;
  if (filter.to_ns) to_ = saturated_sum(recording_->start_time, *filter.to_ns);
}

void Profile::choose_markers() {
  std::vector<std::pair<uint64_t, uint32_t>> starts;
  for (uint32_t i = 0; i < recording_->markers.size(); ++i) {
    const Marker& marker = recording_->markers[i];
    if (marker.end >= from_ && marker.start <= to_) starts.emplace_back(marker.start, i);
  }
  std::ranges::sort(starts);
  for (const auto& [start, index] : starts) markers_.push_back(index);
}

// One part at a time, so as to say which of them left nothing.
void Profile::apply(const Filter& filter) {
  const std::vector<Activity>& activities = recording_->activities;
  bool had_rows = !rows_.empty();
  const auto check = [&](std::string_view option, bool markers_will_do = false) {
    is_filtered_ |= std::erase_if(rows_, [&](const Row& row) {
                      return !chosen_activities_[row.activity] || !chosen_stacks_[row.stack];
                    }) != 0;
    if (had_rows && rows_.empty() && !markers_will_do)
      throw std::runtime_error(fmt::format("no samples are left after {}", option));
    had_rows = !rows_.empty();
  };
  const auto narrow = [](std::vector<bool>& chosen, auto wanted) {
    for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = chosen[i] && wanted(i);
  };
  const auto keep_markers = [&](auto wanted) {
    std::erase_if(markers_, [&](uint32_t i) {
      return recording_->markers[i].thread == kNone || !wanted(recording_->markers[i]);
    });
  };

  Chooser choose(*recording_, *functions_, warnings_);
  if (!filter.threads.empty()) {
    const std::vector<bool> threads = choose.threads(filter.threads);
    narrow(chosen_activities_, [&](size_t i) { return threads[activities[i].thread]; });
    keep_markers([&](const Marker& marker) { return threads[marker.thread]; });
    check("--threads", !markers_.empty());
  }
  if (!filter.spans.empty()) {
    const uint64_t before = total(Metric::kWall);
    chosen_spans_.emplace(*recording_, choose.spans(filter.spans));
    sum_samples();
    is_filtered_ |= total(Metric::kWall) != before;
    keep_markers([&](const Marker& marker) { return chosen_spans_->contains(marker.thread, marker.start); });
    check("--span");
  }
  if (!filter.tags.empty()) {
    const std::vector<bool> sets = choose.tag_sets(filter.tags);
    narrow(chosen_activities_, [&](size_t i) { return sets[activities[i].tags]; });
    check("--tag");
  }
  if (!filter.states.empty()) {
    const std::vector<bool> in_state = choose.activities_in(filter.states);
    narrow(chosen_activities_, [&](size_t i) { return in_state[i]; });
    check("--state");
  }
  if (!filter.focus.empty()) {
    chosen_stacks_ = choose.stacks_with(filter.focus, "--focus", true);
    check("--focus");
  }
  if (!filter.ignore.empty()) {
    const std::vector<bool> ignored = choose.stacks_with(filter.ignore, "--ignore", false);
    narrow(chosen_stacks_, [&](size_t i) { return !ignored[i]; });
    check("--ignore");
  }
}

Profile Profile::by(Metric metric) const {
  Profile other = *this;
  other.metric_ = metric;
  return other;
}

Profile Profile::within(const SpanCover& spans) const {
  Profile inside = *this;
  inside.metric_ = Metric::kWall;
  inside.is_filtered_ = true;
  inside.sum_samples(&spans);
  return inside;
}

// A sample counts whole, at its time. An interval counts for the part of it that lies in the range.
std::optional<Profile::Part> Profile::part_of(size_t sample) const {
  const Samples& samples = recording_->samples;
  if (!chosen_activities_[samples.activity[sample]] || !chosen_stacks_[samples.stack[sample]]) return std::nullopt;
  const bool is_interval = recording_->activities[samples.activity[sample]].is_interval();
  Part part{samples.time[sample], samples.duration[sample]};
  if (from_ != 0 && part.end <= from_) return std::nullopt;
  if (part.end > to_) {
    if (!is_interval || part.duration_ns <= part.end - to_) return std::nullopt;
    part = {to_, part.duration_ns - (part.end - to_)};
  }
  if (from_ != 0 && is_interval) part.duration_ns = std::min(part.duration_ns, part.end - from_);
  if (!chosen_spans_) return part;
  const std::optional<uint64_t> inside = chosen_spans_->part(sample, part.end, part.duration_ns);
  return inside ? std::optional(Part{part.end, *inside}) : std::nullopt;
}

bool Profile::passes(const Amount& amount) const {
  return chosen_activities_[amount.activity] && chosen_stacks_[amount.stack] && is_in_range(amount.time) &&
         (!chosen_spans_ || chosen_spans_->contains(recording_->activities[amount.activity].thread, amount.time));
}

void Profile::sum_samples(const SpanCover* also_inside) {
  const Samples& samples = recording_->samples;
  rows_.clear();

  // Most stacks have one activity, so only the others need a table.
  std::vector<uint32_t> first_row(recording_->stacks.size(), kNone);
  FlatIndex other_rows;
  const auto count_in_row = [&](uint32_t activity, uint32_t stack) -> Row& {
    if (first_row[stack] == kNone) first_row[stack] = rows_.size();
    uint32_t row = first_row[stack];
    if (row < rows_.size() && rows_[row].activity != activity) {
      row = other_rows.find_or_add(activity, stack, rows_.size());
    }
    if (row == rows_.size()) rows_.push_back({activity, stack});
    ++rows_[row].count;
    return rows_[row];
  };
  for (size_t i = 0; i < samples.size(); ++i) {
    const std::optional<Part> part = part_of(i);
    if (!part) continue;
    const std::optional<uint64_t> duration =
        also_inside == nullptr ? part->duration_ns : also_inside->part(i, part->end, part->duration_ns);
    if (duration) count_in_row(samples.activity[i], samples.stack[i]).duration_ns += *duration;
  }
  if (also_inside != nullptr) return;
  for (const Amount& amount : recording_->amounts) {
    if (passes(amount)) count_in_row(amount.activity, amount.stack).amount += amount.value;
  }
}

uint64_t Profile::weight(const Row& row, Metric metric) const {
  if (const std::optional<Metric> own = activity(row).metric) return own == metric ? row.amount : 0;
  if (metric == Metric::kSamples) return activity(row).is_sample() ? row.count : 0;
  return metric == Metric::kWall || (metric == Metric::kCpu && activity(row).is_running()) ? row.duration_ns : 0;
}

uint64_t Profile::total(Metric metric) const {
  uint64_t sum = 0;
  for (const Row& row : rows_) sum += weight(row, metric);
  return sum;
}

}  // namespace strobo::profile
