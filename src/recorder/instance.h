// This process's one recorder. SIGNAL-SAFE.
#pragma once

#include "recorder/core.h"
#include "recorder/helper.h"

namespace strobo::recorder {

// Set by prepare() and start(), before there is any other caller.
inline constinit Core* core = nullptr;
inline constinit Helper* helper = nullptr;

}  // namespace strobo::recorder
