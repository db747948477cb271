// <windows.h>, and text as it wants it, for the folders that do not link src/platform.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace strobo::profile {

// What is not UTF-8 becomes U+FFFD.
inline std::wstring widened(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

inline std::string narrowed(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), text.data(),
                                  static_cast<int>(text.size()), nullptr, nullptr));
  return text;
}

inline uint64_t nanoseconds_since_1970(const FILETIME& time) {
  constexpr uint64_t kTicksBefore1970 = 116'444'736'000'000'000;
  return ((uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) - kTicksBefore1970) * 100;
}

}  // namespace strobo::profile
