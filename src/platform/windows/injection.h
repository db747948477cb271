// Puts the agent into a process that was started suspended.
#pragma once

#include <span>

#include "platform/windows/system.h"

namespace strobo::platform {

struct WideVariable {
  const wchar_t* name;
  const wchar_t* value;
};

// Once resumed, its first thread sets the variables and loads the agent, after the program's DLLs and before its entry
// point. False for a 32-bit process, or if Windows refuses.
bool inject_agent(const PROCESS_INFORMATION& child, const wchar_t* agent, std::span<const WideVariable> variables);

}  // namespace strobo::platform
