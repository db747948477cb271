// SIGNAL-SAFE.
#include "unwind/x86_generated_rules.h"

#include <array>

#include "unwind/x86_function.h"

namespace strobo::unwind {
namespace {

using x86::Effect;

constexpr int kEpilogueBudget = 200, kLongestStub = 64;

// By the way to a return that passes no call. Exact in an epilogue.
Rule traced_rule(ModuleReader& code, x86::Tracer& tracer, uint64_t pc) {
  const Rule rule = tracer.trace(code, pc, {.bounds = code.range(), .budget = kEpilogueBudget});
  return rule.has(Rule::kFpLost) ? Rule{} : rule;
}

}  // namespace

bool may_begin_frame_later(ModuleReader& code, uint64_t pc) {
  std::array<uint64_t, 16> starts{pc};
  size_t count = 1;
  for (size_t taken = 0; taken < count; ++taken) {
    uint64_t address = starts[taken];
    for (int i = 0; i < kLongestStub; ++i) {
      const x86::Instruction next = x86::decode(code, address);
      if (next.effect == Effect::kPushFp) {
        if (x86::decode(code, address + next.size).effect == Effect::kFpFromSp) return true;
        break;
      }
      if (next.effect == Effect::kBranch && count < starts.size()) starts[count++] = next.target(address);
      if (next.effect != Effect::kNone && next.effect != Effect::kBranch) break;
      address += next.size;
    }
  }
  return false;
}

Rule rule_near_frame_pointer(ModuleReader& code, x86::Tracer& tracer, uint64_t pc) {
  Rule rule = kFramePointerRule;
  uint64_t address = pc;
  for (int i = 0; i < kLongestStub; ++i) {
    const x86::Instruction next = x86::decode(code, address);
    if (next.effect == Effect::kPushFp) return {.cfa_offset = 8, .kind = Rule::kFromSp};
    const bool follows_push = address == pc && x86::decode(code, pc - 1).effect == Effect::kPushFp;
    if (next.effect == Effect::kFpFromSp && follows_push) {
      return {.cfa_offset = 16, .fp_offset = -16, .kind = Rule::kFromSp};
    }
    if (next.effect == Effect::kJumpIndirect || next.effect == Effect::kJumpThroughSlot) rule.flags = Rule::kMayBeStub;
    if (next.effect == Effect::kJump) {
      address = next.target(address);
    } else if (next.effect == Effect::kNone || next.effect == Effect::kPadding || next.effect == Effect::kBranch) {
      address += next.size;
    } else {
      break;
    }
  }
  const Rule traced = traced_rule(code, tracer, pc);
  return traced.kind != Rule::kNone ? traced : rule;
}

Rule rule_from_frame_size(ModuleReader& code, x86::Tracer& tracer, const ReportedCode& reported, uint64_t pc,
                          AddressKind kind) {
  int64_t size = reported.frame_size;
  if (kind == AddressKind::kInterrupted) {
    const x86::Opening opening = x86::read_opening(code, reported.range.start, pc);
    if (opening.end == pc && !opening.overwrites_sp) {
      size = opening.depth;
    } else if (const Rule traced = traced_rule(code, tracer, pc); traced.kind != Rule::kNone) {
      return traced;
    }
  }
  const bool saved_fp = size >= 8 && x86::decode(code, reported.range.start).effect == Effect::kPushFp;
  return {.cfa_offset = static_cast<int32_t>(size + 8),
          .fp_offset = static_cast<int16_t>(saved_fp ? -16 : 0),
          .kind = Rule::kFromSp};
}

}  // namespace strobo::unwind
