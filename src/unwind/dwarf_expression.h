// Evaluates the DWARF expressions that call frame instructions may hold. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/module_reader.h"
#include "unwind/registers.h"
#include "unwind/stack_reader.h"
#include "unwind/walk_end.h"

namespace strobo::unwind {

// `initial`, unless null, is the first operand. An expression that is malformed or runs too long is kUnreadable.
StepResult evaluate(ModuleReader& tables, Range expression, const Registers& registers, StackReader& stack,
                    const uint64_t* initial, uint64_t& result);

}  // namespace strobo::unwind
