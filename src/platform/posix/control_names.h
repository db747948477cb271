// How control sockets are named: FOLDER/PID-SPACE.sock.
#pragma once

#include <optional>
#include <string_view>

#include "platform/text_buffer.h"

namespace strobo::platform {

// The user's id follows. XDG_RUNTIME_DIR would differ between a service and its user's shell.
constexpr std::string_view kDefaultControlFolder = "/tmp/strobo-";

struct ControlName {
  static constexpr std::string_view kExtension = ".sock";

  uint32_t pid = 0;
  uint64_t space = 0;

  static std::optional<ControlName> of(std::string_view name) {
    if (!name.ends_with(kExtension)) return std::nullopt;
    name.remove_suffix(kExtension.size());
    const std::string_view pid = take_until(name, '-');
    for (const std::string_view number : {pid, name}) {
      if (number.empty() || number.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
    }
    return ControlName{static_cast<uint32_t>(leading_number(pid)), leading_number(name)};
  }

  TextBuffer& add_to(TextBuffer& text) const { return text.add(pid).add("-").add(space).add(kExtension); }
};

}  // namespace strobo::platform
