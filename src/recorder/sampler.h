// Takes one sample of the thread that was interrupted. SIGNAL-SAFE: this is the signal handler's body.
#pragma once

#include "platform/interrupts.h"
#include "recorder/core.h"

namespace strobo::recorder {

void take_sample(Core& core, const platform::Interrupt& interrupt);

}  // namespace strobo::recorder
