#include "cli/record_status.h"

#include <fmt/core.h>

#include <cstdio>

#include "cli/terminal.h"
#include "cli/text.h"
#include "platform/launch.h"

namespace strobo::cli {
namespace {

constexpr std::string_view kSaveCursor = "\0337", kRestoreCursor = "\0338";
constexpr std::string_view kMakeRoomBelow = "\033D\033M";
constexpr std::string_view kScrollEverything = "\033[r";
constexpr int kFewestRows = 4, kFewestColumns = 20;

// In one write, so that the command's output cannot come in between.
void send(const std::string& codes) { write_to(stderr, codes); }

}  // namespace

void StatusLine::show(const std::string& text) {
  const std::optional<platform::TerminalSize> size = platform::status_terminal();
  if (!size || size->rows != row_) clear();
  if (!size || size->rows < kFewestRows || size->columns < kFewestColumns) return;
  send(fmt::format("{}{}\033[1;{}r\033[{};1H\033[0m\033[2K{}{}", row_ == 0 ? kMakeRoomBelow : "", kSaveCursor,
                   size->rows - 1, size->rows, shortened(text, size->columns - 1), kRestoreCursor));
  row_ = size->rows;
}

void StatusLine::clear() {
  if (row_ != 0) send(fmt::format("{}{}\033[{};1H\033[2K{}", kSaveCursor, kScrollEverything, row_, kRestoreCursor));
  row_ = 0;
}

}  // namespace strobo::cli
