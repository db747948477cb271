#pragma once

#include <functional>
#include <string>

#include "profile/recording.h"

namespace strobo::profile {

// All of a file or a pipe, up to kMaxFileSize. `check_start` sees its first few bytes, and throws to refuse the rest.
std::string read_bytes(const std::string& path, void (*check_start)(std::string_view));

// Calls `read`, and puts the path before the message of any failure.
void naming_file(const std::string& path, const std::function<void()>& read);

// A recording together with the bytes that it came from. Every failure throws std::runtime_error, naming the file.
class RecordingFile {
 public:
  explicit RecordingFile(std::string path);

  Recording& recording() { return recording_; }
  std::string_view bytes() const { return bytes_; }

  // Reads the recording again, with these blocks at its end. They are saved with it.
  void add(const std::string& blocks);

  // Writes the same recording with its present names, in place of any that it had, to `path`, which may be the
  // file's own. After a failure both files are as they were.
  void save(const std::string& path);

 private:
  void append(const std::string& names) const;
  void check_unchanged() const;

  std::string path_;
  std::string bytes_;
  std::string added_;
  Recording recording_;
};

}  // namespace strobo::profile
