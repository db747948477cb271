// What a signal's context says of the thread. Each processor has a context.cpp, which also defines read_registers.
// SIGNAL-SAFE.
#pragma once

#include <ucontext.h>

#include <cstdint>

#include "platform/interrupts.h"

namespace strobo::platform {

Interrupt::Origin origin_of(const ucontext_t& context, Interrupt::Cause cause);

// Whether the kernel has wound back a call that would have failed with EINTR but for SA_RESTART.
bool is_restarting(const ucontext_t& context);

// Makes that call fail with EINTR instead.
void fail_restarting_call(ucontext_t& context);

}  // namespace strobo::platform
