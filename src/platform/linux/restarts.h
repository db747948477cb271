// SIGNAL-SAFE.
#pragma once

#include <ucontext.h>

#include <optional>

#include "platform/interrupts.h"

namespace strobo::platform {

// When a sample and a signal of the program's end a system call together, the kernel goes by the first handler, ours,
// in deciding whether the call starts again. This lets the program's handler decide, as it would have.
void undo_unwanted_restart(ucontext_t& context, const std::optional<Interrupt>& interrupt);

// Makes a call that the kernel has wound back fail with EINTR, whatever is pending.
void undo_restart(ucontext_t& context);

}  // namespace strobo::platform
