#include "cli/terminal_size.h"

#include <sys/ioctl.h>
#include <unistd.h>

namespace strobo::cli {

std::optional<size_t> terminal_columns(std::FILE* stream) {
  if (isatty(fileno(stream)) == 0) return std::nullopt;
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

}  // namespace strobo::cli
