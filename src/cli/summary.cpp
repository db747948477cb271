#include "cli/summary.h"

#include <fmt/core.h>

#include "cli/text.h"

namespace strobo::cli {

void finish_recording(const std::string& path, const std::vector<std::string>& /*symbol_dirs*/,
                      const std::vector<std::string>& /*held_files*/) {
  fmt::print(stderr, "strobo: wrote {}\n", shell_quoted(path));
}

}  // namespace strobo::cli
