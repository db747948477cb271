// SIGNAL-SAFE.
#include "unwind/cfi_rule.h"

#include <initializer_list>

namespace strobo::unwind {

Rule reduce_row(const CfiRow& row, const Fde& fde, ModuleReader& /*tables*/, uint64_t /*pc*/) {
  constexpr Rule kComplex{.kind = Rule::kComplex};
  Location link = row.registers[fde.return_column], fp = row.registers[Registers::kFp];
  if (link.kind == Location::kUndefined) return {.kind = Rule::kRoot};
  if (row.cfa.kind == Location::kInRegister && row.cfa.value == Registers::kSp && !fde.signal_frame) {
    // glibc's tables for lazy binding leave out what the PLT has pushed.
    if (link.kind == Location::kAtOffset && link.value >= 0) return {};
    // A slot that an epilogue has given up may be overwritten, and its register has been restored.
    for (Location* location : {&link, &fp}) {
      if (location->kind == Location::kAtOffset && location->value < -int64_t{row.cfa_offset}) *location = {};
    }
  }
  const auto is_simple = [](Location location) {
    return location.kind == Location::kUnchanged || (location.kind == Location::kAtOffset && location.value <= -8);
  };
  if (fde.signal_frame || fde.return_column != Registers::kLink || !is_simple(link) || !is_simple(fp) ||
      row.registers[Registers::kSp].kind != Location::kUnchanged || row.cfa.kind != Location::kInRegister ||
      (row.cfa.value != Registers::kSp && row.cfa.value != Registers::kFp)) {
    return kComplex;
  }

  Rule rule{.cfa_offset = row.cfa_offset, .kind = row.cfa.value == Registers::kSp ? Rule::kFromSp : Rule::kFromFp};
  if (link.kind == Location::kAtOffset) {
    rule.return_offset = link.value + 8;
  } else {
    rule.flags = Rule::kInLink;
    rule.return_offset = fp.kind == Location::kAtOffset ? fp.value + 16 : 0;
  }
  if (fp.kind == Location::kUnchanged) return rule;
  const int64_t fp_offset = int64_t{fp.value} - rule.return_offset;
  rule.fp_offset = static_cast<int16_t>(fp_offset);
  return fp_offset != 0 && fp_offset == rule.fp_offset ? rule : kComplex;
}

}  // namespace strobo::unwind
