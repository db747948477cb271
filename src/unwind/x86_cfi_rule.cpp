// SIGNAL-SAFE.
#include "unwind/cfi_rule.h"

#include <initializer_list>
#include <optional>

#include "unwind/dwarf_cursor.h"

namespace strobo::unwind {
namespace {

constexpr Rule kComplex{.kind = Rule::kComplex};

// DW_OP_*.
constexpr uint8_t kDereference = 0x06, kAnd = 0x1a, kPlus = 0x22, kShiftLeft = 0x24, kGreaterOrEqual = 0x2a;
constexpr uint8_t kLiteral = 0x30, kRegisterPlus = 0x70;

bool takes(DwarfCursor& cursor, std::initializer_list<unsigned> bytes) {
  bool equal = true;
  for (const unsigned byte : bytes) equal = equal && cursor.byte() == byte;
  return equal && !cursor.failed();
}

// bfd and gold describe all of a PLT with: sp + 8 + ((pc & 15) >= where each stub has pushed a word) << 3.
std::optional<int32_t> plt_cfa_offset(DwarfCursor cfa, uint64_t pc) {
  if (!takes(cfa, {kRegisterPlus + Registers::kSp, 8, kRegisterPlus + Registers::kPc, 0, kLiteral + 15, kAnd}))
    return {};
  const auto pushed_from = static_cast<uint64_t>(cfa.byte() - kLiteral);
  if (pushed_from > 15 || !takes(cfa, {kGreaterOrEqual, kLiteral + 3, kShiftLeft, kPlus}) || !cfa.at_end()) return {};
  return pc % 16 >= pushed_from ? 16 : 8;
}

// GCC keeps the CFA in the frame of a function that both realigns its stack and moves its stack pointer freely.
Rule realigned_rule(const CfiRow& row, const Fde& fde, ModuleReader& tables) {
  const Location fp = row.registers[Registers::kFp];
  if (fp.kind != Location::kAtExpression) return kComplex;
  DwarfCursor saved_fp(tables, expression_of(tables, fde, fp));
  if (!takes(saved_fp, {kRegisterPlus + Registers::kFp, 0}) || !saved_fp.at_end()) return kComplex;

  DwarfCursor cfa(tables, expression_of(tables, fde, row.cfa));
  if (!takes(cfa, {kRegisterPlus + Registers::kFp})) return kComplex;
  const auto offset = static_cast<int64_t>(cfa.sleb());
  if (!takes(cfa, {kDereference}) || !cfa.at_end() || offset >= 0 || offset < INT8_MIN) return kComplex;
  return {.cfa_offset = static_cast<int32_t>(offset), .kind = Rule::kRealigned};
}

}  // namespace

Rule reduce_row(const CfiRow& row, const Fde& fde, ModuleReader& tables, uint64_t pc) {
  const Location return_address = row.registers[fde.return_column];
  if (return_address.kind == Location::kUndefined) return {.kind = Rule::kRoot};
  if (fde.signal_frame || return_address.kind != Location::kAtOffset || return_address.value != -8 ||
      row.registers[Registers::kSp].kind != Location::kUnchanged) {
    return kComplex;
  }

  Rule rule{.cfa_offset = row.cfa_offset, .kind = Rule::kFromSp};
  if (row.cfa.kind == Location::kIsExpression) {
    const std::optional<int32_t> offset = plt_cfa_offset({tables, expression_of(tables, fde, row.cfa)}, pc);
    if (!offset) return realigned_rule(row, fde, tables);
    rule.cfa_offset = *offset;
  } else if (row.cfa.value == Registers::kFp) {
    rule.kind = Rule::kFromFp;
  } else if (row.cfa.value != Registers::kSp) {
    return kComplex;
  }

  const Location fp = row.registers[Registers::kFp];
  if (fp.kind == Location::kAtOffset && fp.value != 0 && fp.value == static_cast<int16_t>(fp.value)) {
    rule.fp_offset = static_cast<int16_t>(fp.value);
  } else if (fp.kind != Location::kUnchanged) {
    return kComplex;
  }
  return rule;
}

}  // namespace strobo::unwind
