// The user's browser and cache. Every failure throws std::runtime_error.
#pragma once

#include <string>

namespace strobo::platform {

// Strobo's own folder in the user's cache, which only that user can enter. It is made if need be.
std::string cache_folder();

// `path` is absolute. The browser goes on running after this process has ended.
void open_in_browser(const std::string& path);

}  // namespace strobo::platform
