// SIGNAL-SAFE.
#include "unwind/x86_entries.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "unwind/x86_function.h"
#include "unwind/x86_idioms.h"
#include "unwind/x86_instruction.h"

namespace strobo::unwind::x86 {
namespace {

using namespace std::string_view_literals;

struct Prologue {
  uint64_t start = 0;
  int64_t depth = 0;
  int64_t fp_depth = 0;  // Where it pushes rbp, if it does.
};

// The stack is aligned at each call. So a straight run of code that lowers it by an odd number of words is a prologue,
// and one that pushes a call's arguments lowers it by an even number. Decoding falls into step within a few bytes.
std::optional<Prologue> last_prologue_before(ModuleReader& code, uint64_t pc, uint64_t distance) {
  constexpr uint64_t kOutOfStep = 64;
  const uint64_t first = std::max(pc - std::min(pc, distance), code.range().start);
  const uint64_t trusted = first == code.range().start ? first : first + kOutOfStep;
  std::optional<Prologue> last;
  Prologue run{first};
  bool only_grows = true, follows_jump = false;
  uint64_t address = first;
  while (address < pc) {
    const Instruction next = decode(code, address);
    address += std::max<uint64_t>(next.size, 1);
    run.depth += next.growth();
    only_grows &= next.growth() >= 0;
    if (next.effect == Effect::kPushFp) run.fp_depth = run.depth;
    if (next.effect < Effect::kCall && next.effect != Effect::kInvalid) continue;
    // A function that calls nothing may have a frame of any size, and the one before it is then no guide.
    if (only_grows && run.depth > 0 && run.start >= trusted && (run.depth % 16 == 8 || follows_jump)) last = run;
    run = {address};
    only_grows = true;
    follows_jump = next.ends_block();
  }
  return address == pc ? last : std::nullopt;
}

Rule rule_from_prologue(ModuleReader& code, uint64_t return_address) {
  std::optional<Prologue> prologue;
  for (uint64_t distance = 512; !prologue && distance <= 8192; distance *= 4) {
    prologue = last_prologue_before(code, return_address, distance);
  }
  if (!prologue || prologue->depth % 16 != 8 || prologue->fp_depth > INT16_MAX / 2) return {};
  const std::optional<FrameSize> size = frame_size_at(code, {prologue->start, return_address}, return_address);
  if (!size || size->below_entry % 16 != 8) return {};
  return {.cfa_offset = size->below_entry + 8,
          .fp_offset = static_cast<int16_t>(prologue->fp_depth != 0 ? -prologue->fp_depth - 8 : 0),
          .kind = Rule::kFromSp};
}

}  // namespace

Rule rule_of_musl_entry(ModuleReader& code, uint64_t pc) {
  // _start: xor %rbp, %rbp; mov %rsp, %rdi; lea _DYNAMIC(%rip), %rsi; and $-16, %rsp; call _start_c
  constexpr auto kStart = "\x48\x31\xed\x48\x89\xe7\x48\x8d\x35????\x48\x83\xe4\xf0\xe8????"sv;
  // __clone: syscall; test %eax, %eax; jne parent; xor %ebp, %ebp; pop %rdi; call *%r9
  constexpr auto kClone = "\x0f\x05\x85\xc0\x75?\x31\xed\x5f\x41\xff\xd1"sv;
  if (is_within(code, pc, kStart, {22}) || is_within(code, pc, kClone, {6, 8, 9, 12})) return {.kind = Rule::kRoot};
  return is_within(code, pc, kClone, {2, 4}) ? Rule{.cfa_offset = 8, .kind = Rule::kCloneReturn} : Rule{};
}

Rule rule_without_return(ModuleReader& code, Tracer& tracer, uint64_t pc, TraceOptions options) {
  if (options.after_call) return rule_from_prologue(code, pc);
  TraceStop stop;
  options.through_calls = false;
  if (const Rule rule = tracer.trace(code, pc, options, stop); rule.kind != Rule::kNone || stop.pc == 0) return rule;
  const Instruction jump = decode(code, stop.pc);
  if (!stop.is_call && jump.effect != Effect::kJumpIndirect) return {};
  // What follows the jump of a `switch` is one of its cases. What follows a tail call is a function with no frame yet.
  options.through_calls = true;
  options.after_call = stop.is_call;
  const Rule there = tracer.trace(code, stop.is_call ? stop.pc : stop.pc + jump.size, options);
  return tracer.rule_before_stop(there.kind == Rule::kNone && stop.is_call ? rule_from_prologue(code, stop.pc) : there);
}

}  // namespace strobo::unwind::x86
