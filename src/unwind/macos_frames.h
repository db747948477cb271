// The frames that macOS's kernel makes, which tables do not describe. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/module_reader.h"
#include "unwind/registers.h"
#include "unwind/stack_reader.h"
#include "unwind/walk_end.h"

namespace strobo::unwind::macos {

// Whether `pc` is in thread_start or start_wqthread, no further than the return address of their one call.
bool is_thread_entry(ModuleReader& code, uint64_t pc);

// Replaces the registers of _sigtramp by those that the signal interrupted.
StepResult leave_signal_trampoline(StackReader& stack, Registers& registers);

}  // namespace strobo::unwind::macos
