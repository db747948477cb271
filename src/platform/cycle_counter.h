// The processor's own count of time, which is quicker to read than now(). Reading it is SIGNAL-SAFE.
#pragma once

#include "processor.h"

namespace strobo::platform {

// Whether cycles() runs at one rate, on every core and in every sleep state. Slow to ask.
bool cycles_are_steady();

}  // namespace strobo::platform
