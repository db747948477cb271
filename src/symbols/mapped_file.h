#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace strobo::symbols {

// A file's bytes, which stay for as long as any copy of this does.
struct MappedFile {
  // Without bytes unless it is a regular file that has some and can be read.
  static MappedFile open(const std::string& path);

  std::string_view bytes;
  std::string path;
  uint64_t modified = 0;  // Nanoseconds since 1970.
  std::shared_ptr<const void> mapping;
};

}  // namespace strobo::symbols
