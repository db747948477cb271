// Reduces a row of DWARF call frame information to a small rule. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/cfi.h"
#include "unwind/eh_frame.h"
#include "unwind/module_reader.h"
#include "unwind/rule.h"

namespace strobo::unwind {

// The kind is kComplex for a row that needs more than pc, sp, fp and a link register, and kNone for one that
// is known to be wrong.
Rule reduce_row(const CfiRow& row, const Fde& fde, ModuleReader& tables, uint64_t pc);

}  // namespace strobo::unwind
