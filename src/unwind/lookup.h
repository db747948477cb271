// One module's tables and code, open for reading, and the scratch space to find a rule in them. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/address_space.h"
#include "unwind/arm64_tracer.h"
#include "unwind/cfi.h"
#include "unwind/eh_frame.h"
#include "unwind/module_reader.h"
#include "unwind/rule.h"
#include "unwind/x86_tracer.h"

namespace strobo::unwind {

constexpr Range kAnywhere{0, UINT64_MAX};

// Instructions to follow in search of a return, to check a table and to do without one.
constexpr int kCheckBudget = 48, kTraceBudget = 600;

struct Lookup {
  AddressSpace* space = nullptr;
  ModuleTables module;  // An id of 0 stands for all that is outside any module: generated code, or no code.
  Fde fde;              // The entry that was found last.
  ModuleReader tables, code;
  CfiInterpreter interpreter;
  processor::Tracer tracer;
};

// A call may be the last instruction of its function, so a return address may lie in the next one.
inline uint64_t described_address(uint64_t pc, AddressKind kind) { return kind == AddressKind::kReturn ? pc - 1 : pc; }

}  // namespace strobo::unwind
