#include <stdexcept>

#include "platform/posix/host.h"
#include "platform/posix/variables.h"

namespace strobo::platform {

std::string usual_cache_folder() { return ".cache"; }

std::string usual_browser() {
  if (variable("DISPLAY").empty() && variable("WAYLAND_DISPLAY").empty()) {
    throw std::runtime_error("there is no display, and BROWSER is not set");
  }
  return "xdg-open";
}

}  // namespace strobo::platform
