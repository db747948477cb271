// The handler of interrupts in a process that has no agent. It is SIGNAL-SAFE; installing it is not.
#pragma once

#include <string_view>

#include "platform/interrupts.h"

namespace strobo::platform {

// Whether a host may choose this signal.
bool can_carry_interrupts(int signal);

int interrupt_signal();
void choose_interrupt_signal(int signal);  // Before the handler is installed.

// The number of a signal such as "SIGPROF", "prof", "RTMIN+2" or "27"; -1 if there is none.
int signal_named(std::string_view name);

// It stays for good, since an interrupt may come late. Other signals go to the handler that was there before.
// A later call puts it back in front if the program has replaced it.
bool install_interrupt_handler(void (*on_interrupt)(const Interrupt&));

}  // namespace strobo::platform
