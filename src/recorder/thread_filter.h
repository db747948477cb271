// Which threads `--threads` selects. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "platform/text_buffer.h"
#include "platform/threads.h"

namespace strobo::recorder {

// A word between commas is part of a name in any letter case, a thread id, or "main".
inline bool filter_selects(std::string_view filter, std::string_view name, platform::ThreadId id, bool is_main) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  std::array<char, 16> digits{};
  const std::string_view id_text = platform::TextBuffer(digits).add(id).view();
  if (filter.empty()) return true;
  while (!filter.empty()) {
    const std::string_view word = platform::take_until(filter, ',');
    if (word == id_text || !std::ranges::search(name, word, {}, lower, lower).empty()) return true;
    if (is_main && std::ranges::equal(word, std::string_view("main"), {}, lower, lower)) return true;
  }
  return false;
}

}  // namespace strobo::recorder
