// The first steps of each of Strobo's threads. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <span>

namespace strobo::platform {

// Gives the calling thread a table of descriptors of its own, with copies of `kept` alone. Those are in rising order.
bool leave_shared_descriptors(std::span<const intptr_t> kept = {});

// Names the calling thread, and makes it wake on time.
void settle_in(const char* name);

}  // namespace strobo::platform
