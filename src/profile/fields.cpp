#include "profile/fields.h"

#include <fmt/core.h>

#include "profile/command_line.h"
#include "profile/quantities.h"

namespace strobo::profile {

std::string format_field(const Field& field, std::string_view text) {
  const int64_t number = integer_of(field);
  const std::string sign = number < 0 ? "-" : "";
  const uint64_t size = number < 0 ? 0 - static_cast<uint64_t>(number) : number;
  switch (field.type) {
    case format::FieldType::kReal:
      return fmt::format("{}", real_of(field));
    case format::FieldType::kText:
      return posix_quoted(text);
    case format::FieldType::kFlag:
      return field.number != 0 ? "true" : "false";
    case format::FieldType::kDuration:
      return sign + format_duration(size);
    case format::FieldType::kBytes:
      return sign + format_size(size);
    default:
      return std::to_string(number);
  }
}

}  // namespace strobo::profile
