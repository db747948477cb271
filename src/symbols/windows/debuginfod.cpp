#include "symbols/debuginfod.h"

#include <utility>

namespace strobo::symbols {

Debuginfod::~Debuginfod() = default;

std::string Debuginfod::fetch(Kind /*kind*/, std::string_view build_id, std::string_view /*name*/) {
  if (!build_id.empty() && std::exchange(usable_, false))
    options_.warn("DEBUGINFOD_URLS is set, but there is no client for it on Windows.");
  return {};
}

}  // namespace strobo::symbols
