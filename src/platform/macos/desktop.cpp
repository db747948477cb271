#include "platform/posix/host.h"

namespace strobo::platform {

std::string usual_cache_folder() { return "Library/Caches"; }
std::string usual_browser() { return "/usr/bin/open"; }

}  // namespace strobo::platform
