#pragma once

#include <cstddef>
#include <cstdio>
#include <limits>
#include <string>
#include <string_view>

#include "profile/system.h"

namespace strobo::cli {

using profile::write_to;

// How text should look on a stream. The default suits a file or a pipe: plain, with nothing shortened.
struct Style {
  size_t width = std::numeric_limits<size_t>::max();
  bool emphasis = false;

  static Style of(std::FILE* stream);

  std::string bold(std::string_view text) const;
  std::string dim(std::string_view text) const;
};

bool is_terminal(std::FILE* stream);

// A terminal that acts on escape codes.
bool can_redraw(std::FILE* stream);

// Throws if standard output cannot take it all.
void print_result(std::string_view text);

// One line, after "strobo: ". It is made printable here, and a failure to write is ignored.
void say(std::string_view sentence, std::FILE* stream = stderr);

}  // namespace strobo::cli
