// The input is arm64 code, for the decoder and all that is built on it.
#include <memory>

#include "unwind/arm64_function.h"
#include "unwind/arm64_idioms.h"
#include "unwind/arm64_tracer.h"
#include "unwind/fuzzing.h"

namespace strobo::unwind::arm64 {
namespace {

// Nothing that a rule reads lies above its CFA.
void check(const Rule& rule) {
  require(rule.kind == Rule::kNone || (rule.cfa_offset >= 0 && (rule.has(Rule::kInLink) || rule.return_offset < 8)));
}

void analyse(ModuleReader& code) {
  static const auto tracer = std::make_unique<Tracer>();
  const Range all = code.range();
  const uint64_t pc = all.start + (all.end - all.start) / 8 * kInstructionSize;
  const Range function = function_from(code, all.start);
  require(function.end <= all.end);
  can_jump_out(code, function);
  frame_record_before(code, pc);
  require(size_below_fp(code, all, pc).value_or(0) >= 0);
  slot_of_stub(code, pc);
  is_context_exit(code, pc);
  require(tracer->read_opening(code, all).end <= all.end);
  check(tracer->trace(code, all.start, {all, 600, true, false, true}));
  TraceStop stop;
  check(tracer->trace(code, all.start, {all, 600, false, false, true}, stop));
  if (stop.pc != 0) check(tracer->rule_before_stop({.cfa_offset = 16, .fp_offset = -16, .kind = Rule::kFromFp}));
}

}  // namespace
}  // namespace strobo::unwind::arm64

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  strobo::unwind::FuzzedMemory memory(data, size);
  strobo::unwind::arm64::analyse(size % 2 == 0 ? memory.in_place : memory.copied);
  return 0;
}
