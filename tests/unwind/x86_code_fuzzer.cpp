// The input is machine code, for the decoder and all that is built on it.
#include <algorithm>

#include "unwind/fuzzing.h"
#include "unwind/x86_function.h"
#include "unwind/x86_idioms.h"
#include "unwind/x86_tracer.h"

namespace strobo::unwind::x86 {
namespace {

// An instruction depends on its own bytes alone, and needs them all.
void check_decoder(Bytes bytes) {
  const Instruction instruction = decode(bytes);
  if (instruction.effect == Effect::kInvalid) return;
  require(instruction.size >= 1 && instruction.size <= bytes.size());
  const Instruction alone = decode(bytes.first(instruction.size));
  require(alone.effect == instruction.effect && alone.size == instruction.size && alone.value == instruction.value);
  require(decode(bytes.first(instruction.size - 1)).effect == Effect::kInvalid);
}

void analyse(ModuleReader& code) {
  const Range all = code.range();
  const uint64_t pc = all.start + (all.end - all.start) / 2;
  const Range function = function_from(code, all.start);
  require(function.end <= all.end);
  can_jump_out(code, function);
  framed_function_around(code, pc);
  read_opening(code, all.start, pc);
  frame_size_at(code, all, pc);
  slot_of_stub(code, pc);
  has_restored_fp(code, pc);
  bool ambiguous = false;
  call_before(code, pc, ambiguous);
  const Rule rule = Tracer().trace(code, all.start, {all, 600, true, false, true});
  require(rule.kind == Rule::kNone || rule.cfa_offset >= 8);
}

}  // namespace
}  // namespace strobo::unwind::x86

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  strobo::unwind::x86::check_decoder({data, std::min(size, strobo::unwind::x86::kMaxInstructionSize)});
  strobo::unwind::FuzzedMemory memory(data, size);
  strobo::unwind::x86::analyse(size % 2 == 0 ? memory.in_place : memory.copied);
  return 0;
}
