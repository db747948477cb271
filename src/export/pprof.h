// pprof's format with other columns than `strobo export` gives it: collectors go by the names that Go uses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "export/export.h"

namespace strobo::exports {

struct PprofLayout {
  struct Column {
    std::optional<profile::Metric> metric;  // With none, it is all zeros.
    std::string_view type, unit;
  };

  std::vector<Column> columns;
  Column period_type;
  uint64_t period = 0;
  std::string_view default_type;
  std::vector<std::string> comments;
};

// What weighs nothing in any column is left out.
void write_pprof_as(const profile::Profile& profile, const PprofLayout& layout, const Sink& sink);

}  // namespace strobo::exports
