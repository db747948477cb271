// The part of a recording that passes a filter, summed by stack. Reports and exports are functions of this.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/functions.h"
#include "profile/recording.h"

namespace strobo::profile {

enum class Metric : uint8_t { kCpu, kWall, kSamples };

// "cpu", "wall" or "samples".
std::string_view metric_name(Metric metric);

struct Filter {
  std::vector<std::string> threads;  // Parts of names in any letter case, thread ids, or "main".
  std::optional<uint64_t> from_ns;   // Both from Recording::start_time.
  std::optional<uint64_t> to_ns;
  std::vector<std::string> focus;   // Keep the stacks that have one of these functions,
  std::vector<std::string> ignore;  // and none of these. See Functions::matching.
};

struct Row {
  uint32_t activity = 0;
  uint32_t stack = 0;
  uint64_t count = 0;
  uint64_t duration_ns = 0;
};

class Profile {
 public:
  // The recording must outlive this. Throws std::runtime_error, saying which part of the filter did it, if that leaves
  // nothing of a recording that had something.
  Profile(const Recording& recording, Metric metric, const Filter& filter = {});

  const Recording& recording() const { return *recording_; }
  const Functions& functions() const { return functions_; }
  Metric metric() const { return metric_; }
  const std::vector<Row>& rows() const { return rows_; }
  const Activity& activity(const Row& row) const { return recording_->activities[row.activity]; }

  // In nanoseconds, or samples.
  uint64_t weight(const Row& row, Metric metric) const;
  uint64_t weight(const Row& row) const { return weight(row, metric_); }
  uint64_t total(Metric metric) const;
  uint64_t total() const { return total(metric_); }

  // The span that the filter covers, from Recording::start_time.
  uint64_t from_ns() const { return from_ns_; }
  uint64_t to_ns() const { return to_ns_; }

  // Whether some threads or stacks in that span were left out.
  bool is_filtered() const { return is_filtered_; }

  // Sentences about parts of the filter that matched nothing, though others did.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::vector<bool> choose_threads(const std::vector<std::string>& words);
  std::vector<bool> stacks_with(const std::vector<std::string>& names, std::string_view option, bool required);
  void sum_samples(const Filter& filter);

  const Recording* recording_;
  Functions functions_;
  Metric metric_;
  uint64_t from_ns_;
  uint64_t to_ns_;
  bool is_filtered_ = false;
  std::vector<Row> rows_;
  std::vector<std::string> warnings_;
};

}  // namespace strobo::profile
