// The two handlers that the kernel calls, and the way from them into the program's own. SIGNAL-SAFE.
#pragma once

#include <csignal>

#include "agent/linux/actions.h"

namespace strobo::agent {

// Both begin with every signal blocked that has a handler.
void on_sampling_signal(int number, siginfo_t* info, void* context);
void on_program_signal(int number, siginfo_t* info, void* context);

void on_sampling_action_changed(const Action& action);

}  // namespace strobo::agent
