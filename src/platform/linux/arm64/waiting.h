// SIGNAL-SAFE.
#pragma once

#include <array>

namespace strobo::platform {

// Whether a call that honours SA_RESTART would wait if it were made now. It changes nothing. Where the call's own
// driver alone could tell, as for `ioctl` on a device, the answer is yes.
bool would_wait(long number, const std::array<long, 6>& arguments);

}  // namespace strobo::platform
