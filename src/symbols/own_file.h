// Reads a file from a folder that all users can write to.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace strobo::symbols {

struct OwnFile {
  std::string bytes;
  uint64_t modified_ns = 0;  // Since 1970, good to a second.
};

// Nothing if it is not there. Throws std::runtime_error, with words that follow the file's name, unless it is a plain
// file that this user owns.
std::optional<OwnFile> read_own_file(const std::string& path);

}  // namespace strobo::symbols
