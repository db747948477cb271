// Where a call says why it failed. SIGNAL-SAFE, except system().
#pragma once

#include <strobo/strobo.h>

#include <algorithm>
#include <cstring>

#include "platform/files.h"
#include "platform/text_buffer.h"

namespace strobo::library {

class Error {
 public:
  explicit Error(strobo_error* error) : error_(error) {
    if (error_ != nullptr) error_->message[0] = '\0';
  }

  // The message is its parts, which are texts and unsigned numbers.
  template <typename... Parts>
  strobo_status fail(strobo_status status, const Parts&... parts) const {
    if (error_ == nullptr) return status;
    platform::TextBuffer text(error_->message);
    (text.add(parts), ...);
    return status;
  }

  template <typename... Parts>
  strobo_status invalid(const Parts&... parts) const {
    return fail(STROBO_INVALID, parts...);
  }

  strobo_status no_memory() const { return fail(STROBO_SYSTEM, "There is not enough memory."); }
  strobo_status no_thread() const { return fail(STROBO_SYSTEM, "Strobo could not start a thread of its own."); }

  // STROBO_OK for the error number 0. A long path gives way to the cause.
  strobo_status system(int number, std::string_view action, std::string_view path = {}) const {
    constexpr size_t kLongestPath = 150;
    if (number == 0) return STROBO_OK;
    const bool is_long = path.size() > kLongestPath;
    path.remove_prefix(is_long ? path.size() - kLongestPath : 0);
    return fail(STROBO_SYSTEM, "Cannot ", action, is_long ? "..." : "", path, ": ", platform::describe_error(number),
                ".");
  }

  // For a struct that begins with its size.
  template <typename Struct>
  strobo_status check_size(const Struct* given, std::string_view name) const {
    if (given == nullptr) return invalid("The ", name, " is NULL.");
    if (given->size == sizeof(Struct)) return STROBO_OK;
    return invalid("The size in the ", name, " is ", given->size, ", and this library knows only ", sizeof(Struct),
                   given->size < sizeof(Struct) ? ": start from its _DEFAULTS." : ": the program needs a newer one.");
  }

  strobo_status check_path(const char* path) const {
    if (path == nullptr || path[0] == '\0') return invalid("The path is empty.");
    return strlen(path) < platform::kMaxPathSize ? STROBO_OK : invalid("The path is longer than 4,095 bytes.");
  }

 private:
  strobo_error* error_;
};

}  // namespace strobo::library
