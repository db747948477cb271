// Finds a frame's layout from arm64 code alone, by following it to a return. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "unwind/arm64_instruction.h"
#include "unwind/module_reader.h"
#include "unwind/rule.h"
#include "unwind/tracing.h"

namespace strobo::unwind::arm64 {

// What a function's first instructions do, as far as they run straight on. Places are from the CFA.
struct Opening {
  uint64_t end = 0;
  std::optional<int32_t> sp;  // Empty if they move it by an amount that varies.
  std::optional<int32_t> fp;  // Empty unless they point it into the frame.
  std::optional<int32_t> saved_fp, saved_link;
};

class Tracer {
 public:
  // The rule for `pc`, whose kind is kFromSp or kFromFp; kNone if no return was found.
  Rule trace(ModuleReader& code, uint64_t pc, const TraceOptions& options);

  // The same, and it says where it came to instead.
  Rule trace(ModuleReader& code, uint64_t pc, const TraceOptions& options, TraceStop& stop);

  // The rule where that trace began, given the one where it stopped.
  Rule rule_before_stop(const Rule& at_stop) const;

  Opening read_opening(ModuleReader& code, Range function);

 private:
  using Value = TracedValue;

  struct Path {
    struct Copy {
      Value slot, value;
    };

    void begin(uint64_t start, bool after_call);
    // False if it cannot be followed further.
    bool track(const Instruction& instruction);
    bool store(uint8_t number, Value slot);
    Value load(Value slot) const;

    uint64_t pc;
    std::array<Value, kNoRegister + 1> values;
    std::array<Copy, 6> copies;  // Where this path stored x29 and x30.
    size_t copy_count;
  };

  Rule follow(ModuleReader& code, const TraceOptions& options, int& budget, TraceStop& stop);

  // Left uninitialised, so that memory is touched only as it is used.
  size_t pending_count_;
  VisitedTargets visited_;
  Path path_, stopped_;
  std::array<Path, 16> pending_;
};

}  // namespace strobo::unwind::arm64
