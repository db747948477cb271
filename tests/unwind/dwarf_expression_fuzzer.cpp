// The input is a DWARF expression.
#include "unwind/dwarf_expression.h"
#include "unwind/fuzzing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  strobo::unwind::FuzzedMemory memory(data, size);
  uint64_t first = 0, second = 0;
  const auto end = evaluate(memory.in_place, memory.range, memory.registers, memory.stack, &memory.kStack, first);
  const auto again = evaluate(memory.copied, memory.range, memory.registers, memory.stack, &memory.kStack, second);
  strobo::unwind::require(end == again && first == second);
  return 0;
}
