#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "profile/system.h"

namespace strobo::profile {

// A file that takes the place of whatever is at its path only once all of it is written, or else standard output.
// Until then it is private, and is removed if a signal ends the program; so have only one at a time.
// Every failure throws std::runtime_error.
class OutputFile {
 public:
  // "-" is standard output. A device or a pipe is written to directly.
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // For a copy that must be no easier to read than the file at `path`.
  void copy_permissions(const std::string& path);

  void write(std::string_view bytes);
  void commit();

  // The same without waiting for the disk, for what can be made again.
  void commit_quickly();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::unique_ptr<Replacement> replacement_;  // Null when writing directly.
  std::FILE* file_ = nullptr;
};

}  // namespace strobo::profile
