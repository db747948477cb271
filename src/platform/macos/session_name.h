// A session's address is "PID-RANDOM", and names an object of POSIX shared memory that only its user can open.
#pragma once

#include <array>
#include <string_view>

#include "platform/text_buffer.h"

namespace strobo::platform {

// As long as a name can be.
using SessionName = std::array<char, 32>;

inline SessionName session_name(std::string_view address) {
  SessionName name{};
  TextBuffer(name).add("/strobo-").add(address);
  return name;
}

}  // namespace strobo::platform
