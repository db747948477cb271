// Reads from a file that may be damaged. What lies outside it is empty or zero.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "profile/limits.h"

namespace strobo::symbols {

// All of it, or nothing.
inline std::string_view part_of(std::string_view bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset ? bytes.substr(offset, size) : std::string_view();
}

// Lowest byte first, as on every processor that Strobo runs on.
template <typename Value>
Value value_at(std::string_view bytes, uint64_t offset) {
  Value value{};
  if (!part_of(bytes, offset, sizeof value).empty()) std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

// Up to a zero byte, which must be there.
inline std::string_view text_at(std::string_view bytes, uint64_t offset) {
  if (offset >= bytes.size()) return {};
  const std::string_view rest = bytes.substr(offset, profile::kMaxNameSize);
  const size_t end = rest.find('\0');
  return end != std::string_view::npos || rest.size() == profile::kMaxNameSize ? rest.substr(0, end) : "";
}

// In a field that it may fill.
inline std::string_view padded_text_at(std::string_view bytes, uint64_t offset, uint64_t size) {
  const std::string_view field = part_of(bytes, offset, size);
  return field.substr(0, field.find('\0'));
}

}  // namespace strobo::symbols
