// For musl, whose code has neither tables nor frame pointers. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/module_reader.h"
#include "unwind/rule.h"
#include "unwind/x86_tracer.h"

namespace strobo::unwind::x86 {

// For the assembly with which a process or a thread begins; otherwise none.
Rule rule_of_musl_entry(ModuleReader& code, uint64_t pc);

// For code from which `tracer` finds no way to a return with these options: it never returns, or only past a `switch`.
Rule rule_without_return(ModuleReader& code, Tracer& tracer, uint64_t pc, TraceOptions options);

}  // namespace strobo::unwind::x86
