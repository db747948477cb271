#include "profile/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "profile/text.h"

namespace strobo::profile {
namespace {

bool thread_matches(const Thread& thread, const std::string& word) {
  return contains_any_case(thread.name, word) || word == std::to_string(thread.tid) ||
         (thread.is_main && word.size() == 4 && contains_any_case(word, "main"));
}

std::string some_thread_names(const Recording& recording) {
  constexpr size_t kShown = 12;
  std::set<std::string> names;
  for (const Thread& thread : recording.threads) {
    names.insert(printable(thread.name));
    if (names.size() == kShown) return fmt::format("{}, ...", fmt::join(names, ", "));
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

uint64_t saturated_sum(uint64_t a, uint64_t b) { return a + std::min(b, ~a); }

}  // namespace

std::string_view metric_name(Metric metric) {
  if (metric == Metric::kSamples) return "samples";
  return metric == Metric::kCpu ? "cpu" : "wall";
}

Profile::Profile(const Recording& recording, Metric metric, const Filter& filter)
    : recording_(&recording),
      functions_(recording),
      metric_(metric),
      from_ns_(filter.from_ns.value_or(0)),
      to_ns_(std::min(filter.to_ns.value_or(recording.duration_ns()), recording.duration_ns())) {
  if (filter.to_ns && *filter.to_ns <= from_ns_) throw std::runtime_error("--to must be later than --from");
  if (from_ns_ > to_ns_) {
    throw std::runtime_error(fmt::format("--from is past the end of the recording, which lasts {:.3f} s",
                                         static_cast<double>(recording.duration_ns()) / 1e9));
  }
  sum_samples(filter);
  const auto keep_if = [&](std::string_view complaint, auto wanted) {
    const bool had_rows = !rows_.empty();
    is_filtered_ |= std::erase_if(rows_, [&](const Row& row) { return !wanted(row); }) != 0;
    if (had_rows && rows_.empty()) throw std::runtime_error(std::string(complaint));
  };
  if (rows_.empty() && recording.samples.size() != 0) {
    throw std::runtime_error("no samples lie between --from and --to");
  }
  if (!filter.threads.empty()) {
    const std::vector<bool> chosen = choose_threads(filter.threads);
    keep_if("no samples are left after --threads", [&](const Row& row) { return chosen[activity(row).thread]; });
  }
  if (!filter.focus.empty()) {
    const std::vector<bool> focused = stacks_with(filter.focus, "--focus", true);
    keep_if("no samples are left after --focus", [&](const Row& row) { return focused[row.stack]; });
  }
  if (!filter.ignore.empty()) {
    const std::vector<bool> ignored = stacks_with(filter.ignore, "--ignore", false);
    keep_if("no samples are left after --ignore", [&](const Row& row) { return !ignored[row.stack]; });
  }
}

// A sample counts whole, at its time. An interval counts for the part of it that lies in the range.
void Profile::sum_samples(const Filter& filter) {
  const Samples& samples = recording_->samples;
  const uint64_t from = from_ns_ == 0 ? 0 : recording_->start_time + from_ns_;
  const uint64_t to = filter.to_ns ? saturated_sum(recording_->start_time, *filter.to_ns) : ~uint64_t{0};

  // Most stacks have one activity, so only the others need a table.
  std::vector<uint32_t> first_row(recording_->stacks.size(), kNone);
  NumberMap<uint32_t> other_rows;
  for (size_t i = 0; i < samples.size(); ++i) {
    const uint64_t time = samples.time[i];
    const uint32_t activity = samples.activity[i];
    const uint32_t stack = samples.stack[i];
    uint64_t duration = samples.duration[i];
    if (from != 0 && time <= from) continue;
    if (time > to) {
      if (recording_->activities[activity].is_sample() || duration <= time - to) continue;
      duration -= time - to;
    }
    if (from != 0 && !recording_->activities[activity].is_sample()) {
      duration = std::min(duration, std::min(time, to) - from);
    }

    if (first_row[stack] == kNone) first_row[stack] = rows_.size();
    uint32_t row = first_row[stack];
    if (row < rows_.size() && rows_[row].activity != activity) {
      row = other_rows.try_emplace(pack(activity, stack), rows_.size()).first->second;
    }
    if (row == rows_.size()) rows_.push_back({activity, stack});
    ++rows_[row].count;
    rows_[row].duration_ns += duration;
  }
}

std::vector<bool> Profile::choose_threads(const std::vector<std::string>& words) {
  const std::vector<Thread>& threads = recording_->threads;
  std::vector<bool> chosen(threads.size());
  std::vector<std::string> unmatched;
  for (const std::string& word : words) {
    bool matched = false;
    for (size_t i = 0; i < threads.size(); ++i) {
      if (thread_matches(threads[i], word)) chosen[i] = matched = true;
    }
    if (!matched) unmatched.push_back(word);
  }
  if (!unmatched.empty()) {
    warnings_.push_back(fmt::format("--threads: no thread matches '{}'; the recording has {}",
                                    fmt::join(unmatched, "' or '"), some_thread_names(*recording_)));
    if (unmatched.size() == words.size()) throw std::runtime_error(warnings_.back());
  }
  return chosen;
}

std::vector<bool> Profile::stacks_with(const std::vector<std::string>& names, std::string_view option, bool required) {
  std::vector<bool> at_location(recording_->locations.size());
  std::vector<std::string> unmatched;
  for (const std::string& name : names) {
    const std::vector<bool> matches = functions_.matching(name);
    if (std::ranges::count(matches, true) == 0) unmatched.push_back(name);
    for (uint32_t location = 0; location < at_location.size(); ++location) {
      for (const Frame& frame : functions_.at(location)) {
        if (matches[frame.function]) at_location[location] = true;
      }
    }
  }
  if (!unmatched.empty()) {
    warnings_.push_back(fmt::format("{}: no function's name contains '{}'", option, fmt::join(unmatched, "' or '")));
    if (required && unmatched.size() == names.size()) throw std::runtime_error(warnings_.back());
  }

  const StackTree& stacks = recording_->stacks;
  std::vector<bool> on_stack(stacks.size());
  for (uint32_t node = 1; node < stacks.size(); ++node) {
    on_stack[node] = on_stack[stacks.parent(node)] || at_location[stacks.frame(node)];
  }
  return on_stack;
}

uint64_t Profile::weight(const Row& row, Metric metric) const {
  if (metric == Metric::kSamples) return activity(row).is_sample() ? row.count : 0;
  return metric == Metric::kWall || activity(row).is_running() ? row.duration_ns : 0;
}

uint64_t Profile::total(Metric metric) const {
  uint64_t sum = 0;
  for (const Row& row : rows_) sum += weight(row, metric);
  return sum;
}

}  // namespace strobo::profile
