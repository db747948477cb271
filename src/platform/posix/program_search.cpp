// SIGNAL-SAFE.
#include "platform/posix/program_search.h"

#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

constexpr std::string_view kDefaultFolders = "/bin:/usr/bin";

std::string_view or_default(const char* folders) { return folders != nullptr ? folders : kDefaultFolders; }

}  // namespace

const char* interpreter_of(Head& script) {
  char* start = script.data() + 2;
  while (*start == ' ' || *start == '\t') ++start;
  char* end = start;
  while (*end != '\0' && *end != ' ' && *end != '\t' && *end != '\n') ++end;
  *end = '\0';
  return start;
}

size_t search_buffer_size(const char* name, const char* folders) {
  size_t longest = 0;
  for (std::string_view rest = or_default(folders); !rest.empty();) {
    longest = std::max(longest, take_until(rest, ':').size());
  }
  return longest + std::string_view(name).size() + sizeof "./";
}

const char* search_program(const char* name, const char* folders, std::span<char> buffer) {
  if (*name == '\0' || std::string_view(name).find('/') != std::string_view::npos) return name;
  const auto join = [&](std::string_view folder) {
    return TextBuffer(buffer).add(folder.empty() ? "." : folder).add("/").add(name).c_str();
  };
  std::string_view rest = or_default(folders);
  std::string_view refused;
  for (bool more = true; more;) {
    more = rest.find(':') != std::string_view::npos;
    const std::string_view folder = take_until(rest, ':');
    struct stat status{};
    const ProgramKind kind = check_access(join(folder), status);
    if (kind == ProgramKind::kLoadsAgent) return buffer.data();
    if (kind == ProgramKind::kNotExecutable && S_ISREG(status.st_mode)) refused = folder.empty() ? "." : folder;
  }
  return refused.empty() ? "" : join(refused);
}

}  // namespace strobo::platform
