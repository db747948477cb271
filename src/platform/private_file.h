// Files for `strobo record`. Failures throw std::system_error.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace strobo::platform {

// A file that only its user can read. It is locked while it is open, and removed unless it has been given a name.
class PrivateFile {
 public:
  // Under a temporary name, beside `path`.
  static PrivateFile create_beside(const std::string& path);
  // A device or a pipe, which can only be appended to.
  static PrivateFile open_stream(const std::string& path);

  // Throws if `path` is a file that this user may not write, or that another PrivateFile has.
  static void check_replaceable(const std::string& path);

  PrivateFile(PrivateFile&&) noexcept;
  PrivateFile& operator=(PrivateFile&&) noexcept;
  ~PrivateFile();

  uint64_t size() const;

  // All of it or, where the file can shrink again, none.
  void append(std::string_view bytes);
  void append_from(const PrivateFile& other, uint64_t offset);

  void rename_to(const std::string& path);
  bool is_at(const std::string& path) const;

 private:
  struct State;
  explicit PrivateFile(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Keeps a regular file readable until this process ends, whatever becomes of `path`. Returns another path to it.
std::optional<std::string> hold_file(const std::string& path);

}  // namespace strobo::platform
