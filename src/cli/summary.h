// The end of `strobo record`.
#pragma once

#include <string>
#include <vector>

#include "session/session.h"

namespace strobo::cli {

// Adds the names to the recording at `path`, then prints a short summary on stderr. If the names cannot be stored, it
// says so, leaves the file valid and returns false.
bool finish_recording(const std::string& path, const std::vector<std::string>& symbol_dirs,
                      const session::Saved& saved);

// Only the names, and in silence. Throws std::runtime_error.
void store_names(const std::string& path, const std::vector<std::string>& symbol_dirs, const session::Saved& saved);

}  // namespace strobo::cli
