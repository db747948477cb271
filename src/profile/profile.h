// The part of a recording that passes a filter, summed by stack. Reports and exports are functions of this.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/filter.h"
#include "profile/functions.h"
#include "profile/recording.h"
#include "profile/span_cover.h"

namespace strobo::profile {

struct Row {
  uint32_t activity = 0;
  uint32_t stack = 0;
  uint64_t count = 0;
  uint64_t duration_ns = 0;
  uint64_t amount = 0;  // If the activity has a metric, the row has this in place of a duration.
};

class Profile {
 public:
  // The recording must outlive this. The metric is by default the recording's. Throws
  // std::runtime_error, saying which part of the filter did it, if that leaves nothing of a recording that had
  // something.
  Profile(const Recording& recording, std::optional<Metric> metric, const Filter& filter = {});

  // The same samples, weighed by another metric that the recording has.
  Profile by(Metric metric) const;

  // The wall time of those of its samples that are also inside these spans.
  Profile within(const SpanCover& spans) const;

  const Recording& recording() const { return *recording_; }
  const Functions& functions() const { return *functions_; }
  Metric metric() const { return metric_; }
  const MetricInfo& metric_info() const { return recording_->info(metric_); }
  const std::vector<Row>& rows() const { return rows_; }
  const Activity& activity(const Row& row) const { return recording_->activities[row.activity]; }

  // For what needs samples one by one: how much of a sample passes the filter, and when that part ends.
  struct Part {
    uint64_t end;
    uint64_t duration_ns;
  };
  std::optional<Part> part_of(size_t sample) const;
  bool passes(const Amount& amount) const;

  // Indexes of the markers that touch the range and pass the filters on threads and spans, by their start.
  const std::vector<uint32_t>& markers() const { return markers_; }

  bool is_in_range(uint64_t time) const { return from_ <= time && time <= to_; }

  // In the metric's unit.
  uint64_t weight(const Row& row, Metric metric) const;
  uint64_t weight(const Row& row) const { return weight(row, metric_); }
  uint64_t total(Metric metric) const;
  uint64_t total() const { return total(metric_); }

  // The range that the filter covers, from Recording::start_time.
  uint64_t from_ns() const { return from_ns_; }
  uint64_t to_ns() const { return to_ns_; }

  // Whether some samples in that range were left out.
  bool is_filtered() const { return is_filtered_; }

  // Sentences about parts of the filter that matched nothing, though others did.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void set_range(const Filter& filter);
  void sum_samples(const SpanCover* also_inside = nullptr);
  void choose_markers();
  void apply(const Filter& filter);

  const Recording* recording_;
  std::shared_ptr<const Functions> functions_;
  Metric metric_;
  uint64_t from_ns_ = 0;
  uint64_t to_ns_ = 0;
  uint64_t from_ = 0;  // These two are instants, and leave nothing out where no bound was given.
  uint64_t to_ = ~uint64_t{0};
  std::vector<bool> chosen_activities_;
  std::vector<bool> chosen_stacks_;
  std::optional<SpanCover> chosen_spans_;
  bool is_filtered_ = false;
  std::vector<Row> rows_;
  std::vector<uint32_t> markers_;
  std::vector<std::string> warnings_;
};

}  // namespace strobo::profile
