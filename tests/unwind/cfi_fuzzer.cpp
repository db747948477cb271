// The input is one function's call frame instructions. Where a row reduces to a small rule, the two must agree.
#include "unwind/cfi.h"
#include "unwind/cfi_rule.h"
#include "unwind/fuzzing.h"

namespace strobo::unwind {
namespace {

void fuzz(const Buffer& instructions) {
  constexpr uint64_t kDescribedAt = 0x1000;
  const Buffer bytes = make_tables(kDescribedAt, {kDescribedAt + 16, kDescribedAt + 1000}, instructions);
  FuzzedMemory memory(bytes.data(), bytes.size());
  const uint64_t pc = memory.range.start + 100;
  memory.registers.set(Registers::kPc, pc);
  Fde fde;
  if (find_fde(memory.in_place, memory.range.start, pc, fde) != Search::kFound) return;
  CfiInterpreter interpreter;
  const CfiRow* row = interpreter.run(memory.in_place, fde, pc);
  if (row == nullptr) return;

  const Rule rule = reduce_row(*row, fde, memory.in_place, pc);
  Registers caller = memory.registers;
  const StepResult end = apply_row(*row, fde, memory.copied, memory.stack, caller);
  require((rule.kind == Rule::kRoot) == (end == WalkEnd::kRoot));
  if (end || (rule.kind != Rule::kFromSp && rule.kind != Rule::kFromFp)) return;
  const uint64_t base = memory.registers.values[rule.kind == Rule::kFromSp ? Registers::kSp : Registers::kFp];
  require(caller.values[Registers::kSp] == base + rule.cfa_offset);
}

}  // namespace
}  // namespace strobo::unwind

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  strobo::unwind::fuzz({data, data + size});
  return 0;
}
