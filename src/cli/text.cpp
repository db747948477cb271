#include "cli/text.h"

namespace strobo::cli {

std::string printable_lines(std::string_view text) {
  std::string result;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    result += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return result + printable(text);
}

std::string path_argument(std::string_view path) {
  return shell_quoted(std::string(path.starts_with('-') ? "./" : "").append(path));
}

}  // namespace strobo::cli
