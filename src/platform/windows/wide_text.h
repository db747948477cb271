// UTF-8 to and from Windows' UTF-16 with no allocation, for code in the profiled process.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "platform/files.h"
#include "platform/windows/system.h"

namespace strobo::platform {

// The result ends in a zero. Letters that do not fit are left out.
inline std::string_view narrow(std::wstring_view wide, std::span<char> out) {
  int size = 0;
  for (wide = {wide.data(), std::min(wide.size(), out.size() - 1)}; !wide.empty(); wide.remove_suffix(1)) {
    size = WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), out.data(),
                               static_cast<int>(out.size() - 1), nullptr, nullptr);
    if (size != 0) break;
  }
  out[size] = '\0';
  return {out.data(), static_cast<size_t>(size)};
}

// Empty if it does not fit.
template <size_t kSize>
std::array<wchar_t, kSize> widen(std::string_view text) {
  std::array<wchar_t, kSize> wide;
  wide[MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), wide.data(), kSize - 1)] = L'\0';
  return wide;
}

// An absolute path in the form that Windows takes at any length.
class WidePath {
 public:
  explicit WidePath(std::string_view path) {
    constexpr size_t kLongestUsual = 240, kPrefix = 8;
    wchar_t* const full = &letters_[kPrefix];
    const DWORD size = GetFullPathNameW(widen<kSize>(path).data(), kSize, full, nullptr);
    const std::wstring_view text(full, size < kSize ? size : 0);
    full[text.size()] = L'\0';
    start_ = full;
    if (text.size() <= kLongestUsual || text.starts_with(LR"(\\?\)") || text.starts_with(LR"(\\.\)")) return;
    const std::wstring_view prefix = text.starts_with(LR"(\\)") ? LR"(\\?\UNC)" : LR"(\\?\)";
    start_ = std::ranges::copy_backward(prefix, full + (text.starts_with(LR"(\\)") ? 1 : 0)).out;
  }
  WidePath(const WidePath&) = delete;
  WidePath& operator=(const WidePath&) = delete;

  const wchar_t* c_str() const { return start_; }

 private:
  static constexpr size_t kSize = kMaxPathSize + 64;

  std::array<wchar_t, kSize + 8> letters_;
  const wchar_t* start_;
};

inline std::string_view file_name_of(std::string_view path) {
  path.remove_prefix(path.find_last_of("\\/") + 1);
  return path;
}

}  // namespace strobo::platform
