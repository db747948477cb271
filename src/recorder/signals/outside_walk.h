// Walks the stack of a blocked thread from another. SIGNAL-SAFE.
#pragma once

#include <optional>
#include <span>

#include "platform/thread_inspector.h"
#include "recorder/core.h"
#include "recorder/process_space.h"

namespace strobo::recorder {

// `seen` has a position, and `cpu` was read before it. Nothing if the thread has run since.
inline std::optional<unwind::Walk> walk_from_outside(Core& core, unwind::Walker& walker, platform::ThreadId thread,
                                                     int64_t cpu, const platform::Observation& seen) {
  unwind::WalkRequest request{.in_system_call = seen.in_system_call};
  for (const auto& [number, value] : std::span(seen.arguments).first(seen.argument_count)) {
    request.registers.set(number, value);
  }
  request.registers.set(unwind::Registers::kSp, seen.sp);
  request.registers.set(unwind::Registers::kPc, seen.pc);
  ProcessSpace space(core.modules, core.output);
  space.require_still(thread, cpu);
  const unwind::Walk walk = walker.walk(request, space);
  // A runtime's callback has read the stack without that check.
  const bool has_run = space.spoiled() || (!code_map.is_empty() && platform::cpu_time(thread) != cpu);
  return has_run ? std::nullopt : std::optional(walk);
}

}  // namespace strobo::recorder
