// The program's view of its signal stacks. SIGNAL-SAFE.
//
// The kernel always has Strobo's, so a sample needs nothing of a stack that is small, full or freed.
#pragma once

#include <csignal>
#include <cstdint>

#include "agent/linux/actions.h"

namespace strobo::agent {

// Just before the recorder installs Strobo's stack for the calling thread, and just after it has taken it away.
void remember_program_stack();
void restore_program_stack();

// How far a signal's frame, at `frame`, must move for `action` to run where it expects; 0 if it should stay.
int64_t distance_to_handler_stack(uint64_t frame, uint64_t interrupted_sp, const Action& action);

// For SS_AUTODISARM: returns the stack to put back after the handler, if its size is not 0.
stack_t disarm_program_stack();

// As sigaltstack.
int change_program_stack(const stack_t* stack, stack_t* old);

}  // namespace strobo::agent
