// The live status line of `strobo record`.
#pragma once

#include <string>

namespace strobo::cli {

// It keeps the terminal's last row to itself, so the command's own output scrolls above it untouched.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  // Does nothing unless standard error is a terminal.
  void show(const std::string& text);
  void clear();

 private:
  int row_ = 0;  // 0 while it is not shown.
};

}  // namespace strobo::cli
