// Builds and reads short texts without the C library. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace strobo::platform {

// Always ends in a zero. What does not fit is left out.
class TextBuffer {
 public:
  explicit TextBuffer(std::span<char> memory) : memory_(memory) { memory_[0] = '\0'; }

  TextBuffer& add(std::string_view text) {
    for (const char letter : text) {
      if (size_ + 1 < memory_.size()) memory_[size_++] = letter;
    }
    memory_[size_] = '\0';
    return *this;
  }

  TextBuffer& add(uint64_t number, unsigned base = 10) {
    std::array<char, 20> digits{};
    size_t first = digits.size();
    do {
      digits[--first] = "0123456789abcdef"[number % base];
      number /= base;
    } while (number != 0);
    return add({digits.data() + first, digits.size() - first});
  }

  const char* c_str() const { return memory_.data(); }
  std::string_view view() const { return {memory_.data(), size_}; }

 private:
  std::span<char> memory_;
  size_t size_ = 0;
};

// Removes and returns what precedes the first `separator`, and removes that too.
inline std::string_view take_until(std::string_view& text, char separator) {
  const size_t size = std::min(text.find(separator), text.size());
  const std::string_view taken(text.begin(), text.begin() + size);
  text.remove_prefix(std::min(size + 1, text.size()));
  return taken;
}

// The number with which `text` begins, after any blanks and "0x".
inline uint64_t leading_number(std::string_view text, unsigned base = 10) {
  while (!text.empty() && (text[0] == ' ' || text[0] == '\t')) text.remove_prefix(1);
  if (text.size() >= 2 && text[0] == '0' && text[1] == 'x') text.remove_prefix(2);
  uint64_t number = 0;
  for (const char letter : text) {
    const size_t digit = std::string_view("0123456789abcdef").find(letter);
    if (digit >= base) break;
    number = number * base + digit;
  }
  return number;
}

}  // namespace strobo::platform
