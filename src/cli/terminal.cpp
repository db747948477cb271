#include "cli/terminal.h"

#include <cstdlib>

#include "cli/terminal_size.h"
#include "cli/text.h"
#include "profile/output_file.h"

namespace strobo::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string with_attribute(std::string_view attribute, std::string_view text) {
  return std::string("\x1b[").append(attribute).append("m").append(text).append("\x1b[0m");
}

}  // namespace

Style Style::of(std::FILE* stream) {
  const std::optional<size_t> columns = terminal_columns(stream);
  if (!columns) return {};
  constexpr size_t kUsualWidth = 80;
  return {.width = *columns != 0 ? *columns : kUsualWidth,
          .emphasis = variable("NO_COLOR").empty() && can_redraw(stream)};
}

std::string Style::bold(std::string_view text) const {
  return emphasis ? with_attribute("1", text) : std::string(text);
}

std::string Style::dim(std::string_view text) const { return emphasis ? with_attribute("2", text) : std::string(text); }

bool is_terminal(std::FILE* stream) { return terminal_columns(stream).has_value(); }

bool can_redraw(std::FILE* stream) { return is_terminal(stream) && variable("TERM") != "dumb"; }

void print_result(std::string_view text) {
  profile::OutputFile out("-");
  out.write(text);
  out.commit();
}

void say(std::string_view sentence, std::FILE* stream) { write_to(stream, "strobo: " + printable(sentence) + '\n'); }

}  // namespace strobo::cli
