// Runs DWARF call frame instructions, and applies their result to a set of registers. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "unwind/dwarf_cursor.h"
#include "unwind/eh_frame.h"
#include "unwind/module_reader.h"
#include "unwind/registers.h"
#include "unwind/stack_reader.h"
#include "unwind/walk_end.h"

namespace strobo::unwind {

// Where the caller's value of one register is.
struct Location {
  enum Kind : uint8_t {
    kUnchanged,
    kUndefined,
    kAtOffset,  // From the canonical frame address (CFA).
    kIsOffset,
    kInRegister,
    kAtExpression,
    kIsExpression,
  };
  Kind kind;
  int32_t value;  // The offset, the register's number, or the expression's distance from Fde::instructions.
};

// How to get from one address to its caller.
struct CfiRow {
  Location cfa;  // kInRegister, to which `cfa_offset` is added, or kIsExpression.
  int32_t cfa_offset;
  std::array<Location, Registers::kCount> registers;
};

class CfiInterpreter {
 public:
  // The row in force at `address`, valid until the next run; null if the instructions are malformed.
  CfiRow* run(ModuleReader& tables, const Fde& fde, uint64_t address);

  const CfiRow& last_row() const { return row_; }

 private:
  void execute(DwarfCursor& cursor, const Fde& fde, uint64_t address);
  void execute_extended(uint8_t opcode, DwarfCursor& cursor, const Fde& fde);
  void set(uint64_t number, Location location);
  void restore(uint64_t number);

  // Left uninitialised, so that memory is touched only as it is used.
  CfiRow row_, initial_;
  size_t remembered_count_;
  std::array<CfiRow, 8> remembered_;
};

// The bytes of the expression that `location` refers to.
Range expression_of(ModuleReader& tables, const Fde& fde, Location location);

// Replaces `registers` by the caller's. Those that cannot be recovered become unknown. A failure changes nothing.
StepResult apply_row(const CfiRow& row, const Fde& fde, ModuleReader& tables, StackReader& stack, Registers& registers);

}  // namespace strobo::unwind
