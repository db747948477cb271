// What reading and writing profiles needs of the system, beyond standard C++. Paths and text are UTF-8.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace strobo::profile {

struct FileStamp {
  uint64_t size = 0;
  uint64_t modified = 0;  // Nanoseconds since 1970.

  bool operator==(const FileStamp&) const = default;
};

// Nothing unless it is a regular file.
std::optional<FileStamp> stamp_of(const std::string& path);

// Whether merely opening it would call another machine or a device. A recording's paths are not trusted that far.
bool is_remote_path(std::string_view path);

// The bytes as they are, or as text if the stream is a console. On failure, errno says why.
bool write_to(std::FILE* stream, std::string_view bytes);

// As this system's shell needs it to read one word. The result is printable.
std::string shell_quoted(std::string_view word);

// A new file that nobody else can read until it takes the place of its target, and that goes if the program is ended
// before. Have only one at a time. What fails returns null or false, and errno says why.
class Replacement {
 public:
  // Whether it is a device, a pipe or the like, which can only be written to.
  static bool is_stream(const std::string& path);
  static std::unique_ptr<Replacement> of(const std::string& path);

  struct State;
  explicit Replacement(std::unique_ptr<State> state);
  ~Replacement();

  std::FILE* stream() const;
  void copy_permissions(const std::string& path);
  bool wait_for_disk();
  bool take_place();

 private:
  std::unique_ptr<State> state_;
};

}  // namespace strobo::profile
