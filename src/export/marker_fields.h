#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "profile/profile.h"

namespace strobo::exports {

struct MarkerField {
  std::string_view name;
  format::FieldType type = format::FieldType::kInteger;
  std::variant<int64_t, double, bool, std::string_view> value;
};

// The program's own fields, then a frame's number, how long a task waited, and whether a span is unfinished.
std::vector<MarkerField> fields_of(const profile::Recording& recording, const profile::Marker& marker);

// Throws LimitError if the markers have more text than an export may: a few bytes of a recording can repeat a long
// name.
void check_marker_size(const profile::Profile& profile);

}  // namespace strobo::exports
