// What Strobo knows of dyld. The helper never takes its lock: the holder may be waiting for the helper.
#pragma once

#include <cstdint>

namespace strobo::platform {

// Until then no module is known. It takes that lock, the first time.
void watch_loader();

// Where _sigtramp starts, or 0. SIGNAL-SAFE.
uint64_t address_of_sigtramp();

// For memory.h's keep_from_children, in the child.
void wipe_after_fork();

}  // namespace strobo::platform
