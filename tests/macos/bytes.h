#pragma once

#include <cstring>
#include <string_view>

#include "platform/macos/macho.h"

namespace strobo::platform {

// `file` must last.
inline MachoBytes bytes_of(const std::string_view& file) {
  const auto copy = [](uint64_t source, uint64_t position, void* out, size_t size) {
    const auto& all = *reinterpret_cast<const std::string_view*>(source);
    if (position > all.size() || size > all.size() - position) return false;
    std::memcpy(out, all.data() + position, size);
    return true;
  };
  return {copy, reinterpret_cast<uint64_t>(&file), 0};
}

}  // namespace strobo::platform
