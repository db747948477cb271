#pragma once

#include <string>
#include <vector>

#include "platform/windows/unicode.h"

namespace strobo::platform {

// So that the C library splits it into the same arguments again.
inline std::wstring command_line_of(const std::vector<std::string>& arguments) {
  std::string line;
  for (const std::string& argument : arguments) {
    line += &argument == arguments.data() ? "" : " ";
    if (!argument.empty() && argument.find_first_of(" \t\n\v\"") == std::string::npos) {
      line += argument;
      continue;
    }
    size_t slashes = 0;
    line += '"';
    for (const char letter : argument) {
      if (letter == '"') line.append(slashes + 1, '\\');
      slashes = letter == '\\' ? slashes + 1 : 0;
      line += letter;
    }
    line.append(slashes, '\\') += '"';
  }
  return to_wide(line);
}

}  // namespace strobo::platform
