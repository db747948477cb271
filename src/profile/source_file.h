#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strobo::profile {

struct SourceFile {
  std::string path;
  uint64_t modified = 0;           // Nanoseconds since 1970.
  std::vector<std::string> lines;  // Without their ends, and with spaces for tabs.
};

// Tries ever shorter ends of `path` under each of `folders`, then `path` itself.
std::optional<SourceFile> find_source(std::string_view path, const std::vector<std::string>& folders);

}  // namespace strobo::profile
