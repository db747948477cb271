// How a program's pipe is named and found.
//
// Pipes have no folders, so each program also keeps an empty file, FOLDER\PID-SERIAL.pipe. Windows removes that when
// the program ends, however it ends.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "platform/text_buffer.h"
#include "platform/windows/errors.h"
#include "platform/windows/wide_text.h"

namespace strobo::platform {

constexpr uint64_t kOnlyPidSpace = 1;

struct ControlName {
  static constexpr std::string_view kExtension = ".pipe";

  uint32_t pid = 0;
  uint64_t serial = 0;

  static std::optional<ControlName> of_file(std::string_view file) {
    std::string_view rest = file;
    const ControlName name{static_cast<uint32_t>(leading_number(take_until(rest, '-'))), leading_number(rest)};
    std::array<char, 48> spelt{};
    TextBuffer text(spelt);
    return name.add_to(text).add(kExtension).view() == file ? std::optional(name) : std::nullopt;
  }

  TextBuffer& add_to(TextBuffer& text) const { return text.add(pid).add("-").add(serial); }

  std::array<wchar_t, 64> pipe() const {
    std::array<char, 64> path{};
    TextBuffer text(path);
    return widen<64>(add_to(text.add(R"(\\.\pipe\strobo-)")).view());
  }
};

// Returns 0 if it is there in the end.
inline int make_control_folder(const char* path) {
  const bool is_made = CreateDirectoryW(WidePath(path).c_str(), nullptr) != 0;
  return is_made || GetLastError() == ERROR_ALREADY_EXISTS ? 0 : last_error();
}

}  // namespace strobo::platform
