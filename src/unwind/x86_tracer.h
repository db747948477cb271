// Finds a frame's layout from the machine code alone, by following it to a return. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "unwind/module_reader.h"
#include "unwind/rule.h"
#include "unwind/tracing.h"
#include "unwind/x86_instruction.h"

namespace strobo::unwind::x86 {

class Tracer {
 public:
  // The rule for `pc`, whose kind is kFromSp or kFromFp; kNone if no return was found.
  Rule trace(ModuleReader& code, uint64_t pc, const TraceOptions& options);

  // The same, and it says where it came to instead.
  Rule trace(ModuleReader& code, uint64_t pc, const TraceOptions& options, TraceStop& stop);

  // The rule where that trace began, given the one where it stopped.
  Rule rule_before_stop(const Rule& at_stop) const;

 private:
  using Value = TracedValue;

  struct Path {
    uint64_t pc;
    Value sp, fp;
    Value fp_slot, fp_copy;  // Where this path first stored rbp, and what it stored.
    Value call_sp;           // rsp at its first call.
  };

  void begin(uint64_t pc, const TraceOptions& options);
  Rule follow(ModuleReader& code, Path& path, const TraceOptions& options, int& budget);
  static void track_registers(Path& path, Instruction instruction);
  static Rule rule_at_return(const Path& path);

  // Left uninitialised, so that memory is touched only as it is used.
  size_t pending_count_;
  uint64_t last_address_;  // Of the last instruction that was followed.
  VisitedTargets visited_;
  Path stopped_;
  std::array<Path, 32> pending_;
};

}  // namespace strobo::unwind::x86
