// The end of `strobo record`.
#pragma once

#include <string>
#include <vector>

namespace strobo::cli {

// Adds the names to the recording at `path`, then prints a short summary on stderr. If the names cannot be stored, it
// says so and leaves the file valid. `held_files` are paths to module files that were opened while the program ran,
// such as /proc/self/fd/N; they name a module whose own path has since been deleted or replaced.
void finish_recording(const std::string& path, const std::vector<std::string>& symbol_dirs,
                      const std::vector<std::string>& held_files);

}  // namespace strobo::cli
