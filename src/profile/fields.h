// The values of markers' fields.
#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "format/bytes.h"
#include "profile/annotations.h"

namespace strobo::profile {

// For an integer, a duration or a size.
inline int64_t integer_of(const Field& field) { return static_cast<int64_t>(format::unzigzag(field.number)); }

inline double real_of(const Field& field) { return std::bit_cast<double>(field.number); }

// As people read it. `text` is the field's own.
std::string format_field(const Field& field, std::string_view text);

}  // namespace strobo::profile
