// Tells calls and returns from other instructions, without the code under test.
#pragma once

#include <cstdint>

#include "unwind/registers.h"

namespace strobo::unwind {

// What an instruction did to the stack of calls.
struct Transfer {
  enum Kind { kNone, kCall, kReturn, kSystemCall } kind = kNone;
  uint64_t return_address = 0;
};

// For the instruction that ran at `last_pc` and `last_sp`, and left these registers.
Transfer transfer_by(uint64_t last_pc, uint64_t last_sp, const Registers& registers);

}  // namespace strobo::unwind
