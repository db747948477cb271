// Rules for x86-64 code made at run time, from what its runtime has said or is known to do. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/module_reader.h"
#include "unwind/rule.h"
#include "unwind/x86_tracer.h"

namespace strobo::unwind {

// For an interrupted address in code that keeps a frame pointer, but may not have set it yet or have restored it.
Rule rule_near_frame_pointer(ModuleReader& code, x86::Tracer& tracer, uint64_t pc);

// For code whose method is kFrameSize.
Rule rule_from_frame_size(ModuleReader& code, x86::Tracer& tracer, const ReportedCode& reported, uint64_t pc,
                          AddressKind kind);

// Whether some branch from `pc` leads to the making of a frame, so that there is none yet. V8's built-in functions make
// one only on their slow paths.
bool may_begin_frame_later(ModuleReader& code, uint64_t pc);

}  // namespace strobo::unwind
