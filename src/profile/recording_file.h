#pragma once

#include <string>

#include "profile/recording.h"

namespace strobo::profile {

// A recording together with the bytes that it came from. Every failure throws std::runtime_error, naming the file.
class RecordingFile {
 public:
  explicit RecordingFile(std::string path);

  Recording& recording() { return recording_; }

  // Writes the same recording with its present names, in place of any that it had, to `path`, which may be the
  // file's own. After a failure both files are as they were.
  void save(const std::string& path);

 private:
  void append(const std::string& names) const;
  void check_unchanged() const;

  std::string path_;
  std::string bytes_;
  Recording recording_;
};

}  // namespace strobo::profile
