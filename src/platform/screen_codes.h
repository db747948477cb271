#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace strobo::platform {

// What makes a terminal of so many rows show `lines` and nothing else.
inline std::string screen_codes(std::string_view lines, size_t rows) {
  std::string codes = "\033[H\033[2K";
  for (const char letter : lines) {
    if (letter == '\n' && --rows == 0) break;
    codes += letter == '\n' ? std::string_view("\n\033[2K") : std::string_view(&letter, 1);
  }
  return codes + "\033[J";
}

}  // namespace strobo::platform
