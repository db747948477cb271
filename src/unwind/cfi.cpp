// SIGNAL-SAFE.
#include "unwind/cfi.h"

#include "unwind/dwarf_expression.h"

namespace strobo::unwind {
namespace {

// DW_CFA_*. The first three keep an operand in their low six bits.
enum Opcode : uint8_t {
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
  kNop = 0x00,
  kSetLocation = 0x01,
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kOffsetExtended = 0x05,
  kRestoreExtended = 0x06,
  kUndefined = 0x07,
  kSameValue = 0x08,
  kRegister = 0x09,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kDefineCfa = 0x0c,
  kDefineCfaRegister = 0x0d,
  kDefineCfaOffset = 0x0e,
  kDefineCfaExpression = 0x0f,
  kExpression = 0x10,
  kOffsetExtendedSigned = 0x11,
  kDefineCfaSigned = 0x12,
  kDefineCfaOffsetSigned = 0x13,
  kValueOffset = 0x14,
  kValueOffsetSigned = 0x15,
  kValueExpression = 0x16,
  kToggleSigningWithPc = 0x2c,  // arm64
  kToggleSigning = 0x2d,
  kArgumentsSize = 0x2e,
  kNegativeOffsetExtended = 0x2f,
};

int32_t narrow(uint64_t value, DwarfCursor& cursor) {
  const auto narrowed = static_cast<int32_t>(value);
  if (static_cast<uint64_t>(narrowed) != value) cursor.fail();
  return narrowed;
}

int32_t skip_expression(DwarfCursor& cursor, const Fde& fde) {
  const uint64_t distance = cursor.position() - fde.instructions.start;
  cursor.take(cursor.uleb());
  return narrow(distance, cursor);
}

// Reads the operands of an instruction that gives a register a location, after the register's number.
[[gnu::cold]] Location read_location(uint8_t opcode, DwarfCursor& cursor, const Fde& fde) {
  switch (opcode) {
    case kUndefined:
      return {Location::kUndefined, 0};
    case kSameValue:
      return {Location::kUnchanged, 0};
    case kRegister:
      return {Location::kInRegister, narrow(cursor.uleb(), cursor)};
    case kOffsetExtended:
      return {Location::kAtOffset, narrow(cursor.uleb() * fde.data_alignment, cursor)};
    case kOffsetExtendedSigned:
      return {Location::kAtOffset, narrow(cursor.sleb() * fde.data_alignment, cursor)};
    case kNegativeOffsetExtended:
      return {Location::kAtOffset, narrow(0 - cursor.uleb() * fde.data_alignment, cursor)};
    case kValueOffset:
      return {Location::kIsOffset, narrow(cursor.uleb() * fde.data_alignment, cursor)};
    case kValueOffsetSigned:
      return {Location::kIsOffset, narrow(cursor.sleb() * fde.data_alignment, cursor)};
    case kExpression:
      return {Location::kAtExpression, skip_expression(cursor, fde)};
    case kValueExpression:
      return {Location::kIsExpression, skip_expression(cursor, fde)};
    default:
      cursor.fail();
      return {};
  }
}

// Works out the caller's registers from one frame's.
struct Recovery {
  const Fde& fde;
  ModuleReader& tables;
  StackReader& stack;
  const Registers& registers;

  StepResult copy(int32_t number, uint64_t& value) const {
    if (!registers.has(static_cast<unsigned>(number))) return WalkEnd::kUnknownRegister;
    value = registers.values[static_cast<unsigned>(number)];
    return {};
  }

  StepResult find_cfa(const CfiRow& row, uint64_t& cfa) const {
    if (row.cfa.kind == Location::kIsExpression) {
      return evaluate(tables, expression_of(tables, fde, row.cfa), registers, stack, nullptr, cfa);
    }
    if (const StepResult failure = copy(row.cfa.value, cfa)) return failure;
    cfa += static_cast<uint64_t>(row.cfa_offset);
    return {};
  }

  StepResult find(unsigned number, Location location, uint64_t cfa, uint64_t& value) const {
    switch (location.kind) {
      case Location::kUnchanged:
        value = cfa;
        return number == Registers::kSp ? StepResult{} : copy(static_cast<int32_t>(number), value);
      case Location::kUndefined:
        return WalkEnd::kUnknownRegister;
      case Location::kInRegister:
        return copy(location.value, value);
      case Location::kAtOffset:
      case Location::kIsOffset:
        value = cfa + static_cast<uint64_t>(location.value);
        break;
      case Location::kAtExpression:
      case Location::kIsExpression:
        if (const auto failure =
                evaluate(tables, expression_of(tables, fde, location), registers, stack, &cfa, value)) {
          return failure;
        }
        break;
    }
    const bool in_memory = location.kind == Location::kAtOffset || location.kind == Location::kAtExpression;
    if (in_memory && !stack.read(value, value)) return WalkEnd::kUnreadable;
    return {};
  }
};

}  // namespace

CfiRow* CfiInterpreter::run(ModuleReader& tables, const Fde& fde, uint64_t address) {
  if (fde.return_column >= Registers::kCount) return nullptr;
  row_ = initial_ = {};
  remembered_count_ = 0;
  DwarfCursor common(tables, fde.common_instructions);
  execute(common, fde, address);
  initial_ = row_;
  DwarfCursor own(tables, fde.instructions);
  execute(own, fde, address);
  return common.failed() || own.failed() || row_.cfa.kind == Location::kUnchanged ? nullptr : &row_;
}

void CfiInterpreter::execute(DwarfCursor& cursor, const Fde& fde, uint64_t address) {
  for (uint64_t reached = fde.function.start; reached <= address && !cursor.at_end();) {
    const uint8_t opcode = cursor.byte();
    const uint8_t operand = opcode & 0x3f;
    switch (opcode >= kAdvance ? opcode - operand : opcode) {
      case kAdvance:
        reached += operand * fde.code_alignment;
        break;
      case kAdvance1:
        reached += cursor.byte() * fde.code_alignment;
        break;
      case kAdvance2:
        reached += cursor.fixed<uint16_t>() * fde.code_alignment;
        break;
      case kAdvance4:
        reached += cursor.fixed<uint32_t>() * fde.code_alignment;
        break;
      case kSetLocation:
        reached = cursor.pointer(fde.pointer_encoding);
        break;
      case kOffset:
        set(operand, {Location::kAtOffset, narrow(cursor.uleb() * fde.data_alignment, cursor)});
        break;
      case kRestore:
        restore(operand);
        break;
      case kDefineCfaOffset:
        row_.cfa_offset = narrow(cursor.uleb(), cursor);
        break;
      case kNop:
        break;
      default:
        execute_extended(opcode, cursor, fde);
    }
  }
}

void CfiInterpreter::execute_extended(uint8_t opcode, DwarfCursor& cursor, const Fde& fde) {
  // Every return address is stripped, so it does not matter which are signed.
  if (kHasLink && (opcode == kToggleSigning || opcode == kToggleSigningWithPc)) return;
  switch (opcode) {
    case kRememberState:
      if (remembered_count_ == remembered_.size()) return cursor.fail();
      remembered_[remembered_count_++] = row_;
      break;
    case kRestoreState:
      if (remembered_count_ == 0) return cursor.fail();
      row_ = remembered_[--remembered_count_];
      break;
    case kDefineCfa:
    case kDefineCfaSigned:
      row_.cfa = {Location::kInRegister, narrow(cursor.uleb(), cursor)};
      row_.cfa_offset = narrow(opcode == kDefineCfa ? cursor.uleb() : cursor.sleb() * fde.data_alignment, cursor);
      break;
    case kDefineCfaRegister:
      row_.cfa = {Location::kInRegister, narrow(cursor.uleb(), cursor)};
      break;
    case kDefineCfaOffsetSigned:
      row_.cfa_offset = narrow(cursor.sleb() * fde.data_alignment, cursor);
      break;
    case kDefineCfaExpression:
      row_.cfa = {Location::kIsExpression, skip_expression(cursor, fde)};
      break;
    case kRestoreExtended:
      restore(cursor.uleb());
      break;
    case kArgumentsSize:
      cursor.uleb();
      break;
    default:
      const uint64_t number = cursor.uleb();
      set(number, read_location(opcode, cursor, fde));
  }
}

// Vector registers have higher numbers, and no bearing on a walk.
void CfiInterpreter::set(uint64_t number, Location location) {
  if (number < Registers::kCount) row_.registers[number] = location;
}

void CfiInterpreter::restore(uint64_t number) {
  if (number < Registers::kCount) row_.registers[number] = initial_.registers[number];
}

Range expression_of(ModuleReader& tables, const Fde& fde, Location location) {
  DwarfCursor cursor(tables, {fde.instructions.start + static_cast<uint64_t>(location.value), tables.range().end});
  return cursor.take(cursor.uleb());
}

[[gnu::cold]] StepResult apply_row(const CfiRow& row, const Fde& fde, ModuleReader& tables, StackReader& stack,
                                   Registers& registers) {
  const Location return_address = row.registers[fde.return_column];
  if (return_address.kind == Location::kUndefined) return WalkEnd::kRoot;
  if (return_address.kind == Location::kUnchanged && fde.return_column == Registers::kPc) return WalkEnd::kNoUnwindInfo;

  const Recovery recovery{fde, tables, stack, registers};
  uint64_t cfa = 0;
  if (const StepResult failure = recovery.find_cfa(row, cfa)) return failure;
  // Scratch registers are carried over too: assembly keeps its frame in one across a call to a helper that it knows.
  Registers caller;
  for (unsigned number = 0; number < Registers::kCount; ++number) {
    const Location location = row.registers[number];
    const bool needed = number == Registers::kSp || number == fde.return_column;
    uint64_t value = 0;
    const StepResult failure = recovery.find(number, location, cfa, value);
    if (failure && needed) return failure;
    if (!failure) caller.set(number, value);
  }
  caller.set(Registers::kPc, caller.values[fde.return_column] & processor::address_mask());
  if (!fde.signal_frame) caller.forget_link();
  registers = caller;
  return {};
}

}  // namespace strobo::unwind
