// Finds a frame's layout from the machine code alone, by following it to a return. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "unwind/module_reader.h"
#include "unwind/rule.h"
#include "unwind/x86_instruction.h"

namespace strobo::unwind::x86 {

class Tracer {
 public:
  struct Options {
    Range bounds;  // A path that leaves them is given up.
    int budget = 0;
    // A call that never returns is followed by unrelated code, so a path through one is weaker evidence.
    bool through_calls = false;
    bool after_call = false;
    bool tail_calls = false;  // Whether a jump through a global slot counts as a return.
  };

  // The rule for `pc`, whose kind is kFromSp or kFromFp; kNone if no return was found.
  Rule trace(ModuleReader& code, uint64_t pc, const Options& options);

 private:
  // A register's value, in terms of the registers where the trace began.
  struct Value {
    enum Base : uint8_t { kUnknown, kSp, kFp } base;
    bool loaded;  // It is the word at base + offset.
    int32_t offset;

    bool operator==(const Value&) const = default;
    Value plus(int64_t distance) const;
  };

  struct Path {
    uint64_t pc;
    Value sp, fp;
    Value fp_copy;  // Where this path stored the first value of rbp.
    Value call_sp;  // rsp at its first call.
  };

  Rule follow(ModuleReader& code, Path path, const Options& options, int& budget);
  bool first_visit(uint64_t address);
  static void track_registers(Path& path, Instruction instruction);
  static Rule rule_at_return(const Path& path);

  // Left uninitialised, so that memory is touched only as it is used.
  size_t pending_count_, visited_count_;
  std::array<uint64_t, 96> visited_;  // Targets of jumps.
  std::array<Path, 32> pending_;
};

}  // namespace strobo::unwind::x86
