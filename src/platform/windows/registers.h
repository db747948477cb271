// A thread's registers as Windows gives them. SIGNAL-SAFE: general_registers alone.
#pragma once

#include <array>
#include <cstdint>

#include "platform/windows/system.h"

namespace strobo::platform {

// By their DWARF numbers.
inline std::array<uint64_t, 17> general_registers(const CONTEXT& c) {
  return {c.Rax, c.Rdx, c.Rcx, c.Rbx, c.Rsi, c.Rdi, c.Rbp, c.Rsp, c.R8,
          c.R9,  c.R10, c.R11, c.R12, c.R13, c.R14, c.R15, c.Rip};
}

// Makes them the caller's, by Windows' own unwinder. For the calling thread's stack, outside any leaf.
inline bool step_to_caller(CONTEXT& context) {
  DWORD64 base = 0, frame = 0;
  void* handler_data = nullptr;
  RUNTIME_FUNCTION* function = RtlLookupFunctionEntry(context.Rip, &base, nullptr);
  if (function != nullptr) RtlVirtualUnwind(0, base, context.Rip, function, &context, &handler_data, &frame, nullptr);
  return function != nullptr;
}

}  // namespace strobo::platform
