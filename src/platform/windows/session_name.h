// A session's address is "PID-SERIAL", and its memory is a section that only the user can open.
#pragma once

#include <array>
#include <string_view>

#include "platform/text_buffer.h"
#include "platform/windows/wide_text.h"

namespace strobo::platform {

inline std::array<wchar_t, 80> session_section(std::string_view address) {
  std::array<char, 80> name{};
  return widen<80>(TextBuffer(name).add(R"(Local\strobo-session-)").add(address).view());
}

}  // namespace strobo::platform
