#include "cli/terminal_size.h"

#include <io.h>

#include "profile/windows/wide.h"

namespace strobo::cli {

// _isatty would take NUL for a terminal.
std::optional<size_t> terminal_columns(std::FILE* stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleScreenBufferInfo(reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream))), &screen))
    return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

}  // namespace strobo::cli
