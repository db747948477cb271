// SIGNAL-SAFE.
#include "unwind/walker.h"

#include <algorithm>
#include <new>

#include "unwind/prefetch.h"
#include "unwind/rule_finder.h"
#include "unwind/stack_reader.h"

namespace strobo::unwind {
namespace {

constexpr uint64_t kUnknownFp = 0xdead'0000'0000'0001;  // No address, so that nothing can be read through it.
constexpr unsigned kResultRegister = 0;
constexpr uint64_t kPrefetchDistance = 512;

// Bounds on the rare kinds of work in one walk.
constexpr size_t kMaxReplayedSteps = 256, kMaxStackSwitches = 256;
// A wrong turn does not pass more checks than this by chance, so a failure casts no doubt further in.
constexpr size_t kMaxTrimmed = 8;

uint64_t plus(uint64_t address, int64_t offset) { return address + static_cast<uint64_t>(offset); }

uint8_t frame_flags(const Rule& rule) {
  const bool uses_fp = rule.kind == Rule::kFromFp || rule.kind == Rule::kRealigned;
  return (uses_fp ? Frame::kUsesFp : 0) | (rule.has(Rule::kNotCalled) ? Frame::kExactPc : 0) |
         (rule.has(Rule::kReported) ? Frame::kUnchecked : 0);
}

}  // namespace

// Kept off the stack, of which a signal handler may have little.
struct alignas(64) Walker::Workspace {
  explicit Workspace(RuleCache& cache) : rules(cache) {}

  // In this order, the few fields that every walk uses lie together.
  StackReader stack;
  RuleFinder rules;
};

// One walk. Ordinary steps follow only pc, sp and fp; the other registers are brought up to date when a rule asks.
class Walker::Pass {
 public:
  Pass(Walker& walker, const WalkRequest& request)
      : cache_(*walker.cache_),
        rules_(walker.workspace_->rules),
        stack_(walker.workspace_->stack),
        store_(walker.store_),
        anchor_(request.registers),
        frame_(store_.first()) {
    // A system call changes neither sp nor fp, and may be the last instruction of its function.
    if (request.in_system_call) anchor_.values[Registers::kPc] -= processor::kSystemCallSize;
    *frame_ = frame_of(anchor_);
    rule_ = rules_.find(frame_->pc, AddressKind::kInterrupted);
    if constexpr (!kHasLink) {
      if (rule_.has(Rule::kMayBeStub) && rules_.may_have_no_frame(frame_->sp, stack_)) {
        rule_ = {.cfa_offset = 8, .kind = Rule::kFromSp};
      }
    }
    frame_->flags |= frame_flags(rule_) | Frame::kExactPc;
    store_.verify_kept(frame_->sp, stack_, rules_);
  }

  Walk run(bool in_system_call) {
    StepResult end;
    if (!anchor_.has(Registers::kSp)) end = WalkEnd::kUnknownRegister;
    while (!end) {
      take_ordinary_steps();
      end = take_any_step();
    }
    if (in_system_call) ++store_.first()->pc;
    if (kHasLink && leaf_caller_ != 0) return finish_after_search(*end);
    const size_t unchanged = store_.finish(count_, trusted_count(*end), end == WalkEnd::kRoot);
    return {store_.addresses(), unchanged, *end, count_, rules_.lookups()};
  }

 private:
  // A caller that was searched for stands only if the whole stack bears it out. Which of its calls it is in is not
  // known, so it is named by its start.
  Walk finish_after_search(WalkEnd end) {
    const bool is_whole = end == WalkEnd::kRoot && count_ > 1;
    if (is_whole) store_.first()[1].pc = leaf_caller_ + 1;
    const size_t unchanged = store_.finish(count_, is_whole ? count_ : 1, is_whole);
    return {store_.addresses(), unchanged, is_whole ? end : WalkEnd::kUnknownRegister, count_, rules_.lookups()};
  }

  static Frame frame_of(const Registers& registers) {
    return {.pc = registers.values[Registers::kPc],
            .sp = registers.values[Registers::kSp],
            .fp = registers.has(Registers::kFp) ? registers.values[Registers::kFp] : kUnknownFp,
            .flags = Frame::kUnchecked};
  }

  // The hot loop: cached rules, a stack that is read in place, and nothing to doubt. It stops before any other step,
  // and is only a faster way to do what take_any_step would.
  [[gnu::noinline]] void take_ordinary_steps() {
    const Range mapped = stack_.mapped();
    if (kind_ != AddressKind::kReturn || !rule_.has(Rule::kOrdinary) || !mapped.contains(frame_->sp)) return;
    // An ordinary rule reads only between its base register and the CFA, so these bounds cover every load.
    const uint64_t limit = std::min(mapped.end, store_.next_kept_sp());
    const RuleCache& cache = cache_;
    const uint32_t loaded_module = rules_.last_loaded_module();
    Frame* frame = frame_;
    const Frame* const last = frame + std::min<size_t>(store_.room_after(frame), kMaxSteps - count_);
    uint64_t pc = frame->pc, sp = frame->sp, fp = frame->fp;
    const uint64_t mask = processor::address_mask();
    Rule rule = rule_;

    for (; frame != last; ++frame) {
      if (rule.kind == Rule::kFromFp) {
        if (fp < sp || fp >= limit) break;
        sp = fp;
      }
      sp += static_cast<uint32_t>(rule.cfa_offset);
      if (sp >= limit) break;
      const uint64_t above_return = plus(sp, rule.own_return_offset());
      if (rule.fp_offset != 0) fp = load_word(plus(above_return, rule.fp_offset));
      const uint64_t callee = pc - 1;
      pc = load_word(above_return - 8) & mask;
      prefetch(sp + kPrefetchDistance);
      Rule caller;
      if (!cache.find(pc, AddressKind::kReturn, caller) || !caller.has(Rule::kOrdinary)) break;
      if (caller.module != 0 && caller.module != loaded_module) break;
      uint8_t flags = caller.kind == Rule::kFromFp ? Frame::kUsesFp : 0;
      if (!caller.callee.contains(callee)) {
        if (caller.has(Rule::kOnlyCallee)) break;
        if (!rule.has(Rule::kProven)) flags |= Frame::kUnsure;
      }
      frame[1] = {{}, pc, sp, fp, caller.module, rule.fp_offset, 0, flags};
      frame[1].set_return_offset(rule.own_return_offset());
      rule = caller;
    }
    if (frame == frame_) return;
    count_ += static_cast<size_t>(frame - frame_);
    frame_ = frame;
    // Finding it again is cheaper than carrying all of it round the loop.
    rule_ = rules_.find(frame->pc, AddressKind::kReturn);
  }

  StepResult take_any_step() {
    if (count_ >= kMaxSteps || rules_.lookups() >= kMaxTableLookups) return WalkEnd::kTooDeep;
    Frame caller{};
    AddressKind kind = AddressKind::kReturn;
    if (const StepResult end = find_caller(caller, kind)) return end;
    if (caller.pc == 0 && rule_.has(Rule::kProven) && rules_.ends_stacks_with_zero(frame_->address())) {
      return WalkEnd::kRoot;
    }
    // Recursion in generated code would otherwise pay for a look-up at every level.
    Rule rule = caller.pc == frame_->pc && kind == kind_ ? rule_ : rules_.find(caller.pc, kind);
    if (const StepResult end = check_caller(caller, kind, rule)) return end;
    if (rule_.has_rough_cfa()) settle_sp(caller, rule);
    caller.module = rule.module;
    caller.flags |= frame_flags(rule) | (kind == AddressKind::kInterrupted ? Frame::kExactPc : 0);
    if (store_.join(caller, count_)) return WalkEnd::kRoot;

    frame_ = store_.after(frame_);
    *frame_ = caller;
    ++count_;
    rule_ = rule;
    kind_ = kind;
    return {};
  }

  // A frame record does not say where its frame ends. If the caller's rule needs sp, it is had from the caller's fp.
  void settle_sp(Frame& caller, Rule& rule) {
    caller.flags |= Frame::kUsesFp;
    if (rule.kind == Rule::kComplex || rule.kind == Rule::kSignal) rule = {.module = rule.module};
    if (rule.kind != Rule::kFromSp) return;
    const int64_t saved_fp = int64_t{rule.cfa_offset} + rule.own_return_offset() + rule.fp_offset;
    const uint64_t sp = plus(caller.fp, -saved_fp), above_return = caller.above_return();
    const bool points_to_saved_fp =
        rule.fp_offset != 0 && rules_.size_below_fp(caller.pc, AddressKind::kReturn, rule) == saved_fp;
    if (!points_to_saved_fp || sp - caller.sp > INT32_MAX / 2) {
      rule = {.module = rule.module};
      return;
    }
    caller.sp = sp;
    caller.set_return_offset(static_cast<int32_t>(above_return - sp));
  }

  StepResult find_caller(Frame& caller, AddressKind& kind) {
    switch (rule_.kind) {
      case Rule::kFromFp:
        if (frame_->fp == kUnknownFp) {
          const std::optional<int32_t> size = rules_.size_below_fp(frame_->pc, kind_, rule_);
          if (!size) return WalkEnd::kUnknownRegister;
          frame_->fp = plus(frame_->sp, *size);
        }
        [[fallthrough]];
      case Rule::kFromSp:
      case Rule::kRealigned:
        return apply(rule_, *frame_, caller);
      case Rule::kCloneReturn:
        if (anchor_count_ == count_ && anchor_.has(kResultRegister) && anchor_.values[kResultRegister] == 0) {
          return WalkEnd::kRoot;
        }
        return apply(rule_, *frame_, caller);
      case Rule::kComplex:
      case Rule::kSignal:
        if (rule_.kind == Rule::kSignal || !step_few_registers(caller, kind)) {
          if (const StepResult end = move_anchor_to_caller()) return end;
          caller = frame_of(anchor_);
          kind = anchor_kind_;
        }
        // Only these steps can move to another stack, and so go round in a circle.
        if (caller.sp <= frame_->sp && ++stack_switches_ > kMaxStackSwitches) return WalkEnd::kBadReturnAddress;
        return {};
      case Rule::kRoot:
        return WalkEnd::kRoot;
      case Rule::kUnreadable:
        return WalkEnd::kUnreadable;
      default:
        return WalkEnd::kNoUnwindInfo;
    }
  }

  StepResult apply(const Rule& rule, const Frame& frame, Frame& caller) {
    const bool uses_fp = rule.kind == Rule::kFromFp || rule.kind == Rule::kRealigned;
    if (uses_fp && frame.fp == kUnknownFp) return WalkEnd::kUnknownRegister;
    caller = {.sp = plus(uses_fp ? frame.fp : frame.sp, rule.cfa_offset), .fp = frame.fp, .fp_slot = rule.fp_offset};
    caller.set_return_offset(rule.own_return_offset());
    uint64_t fp_slot = plus(caller.above_return(), rule.fp_offset);
    if (rule.kind == Rule::kRealigned) {
      if (!stack_.read(caller.sp, caller.sp)) return WalkEnd::kUnreadable;
      fp_slot = frame.fp;
      caller.fp_slot = static_cast<int16_t>(fp_slot - caller.sp);
      caller.sp_slot = static_cast<int8_t>(rule.cfa_offset);
      if (caller.fp_slot == 0 || plus(caller.sp, caller.fp_slot) != fp_slot) caller.flags = Frame::kUnchecked;
    }
    if (rule.is_in_link() ? caller.sp < frame.sp : caller.sp <= frame.sp) return WalkEnd::kBadReturnAddress;
    const bool saved_fp = rule.kind == Rule::kRealigned || rule.fp_offset != 0;
    if (saved_fp && !stack_.read(fp_slot, caller.fp)) return WalkEnd::kUnreadable;
    if (rule.has(Rule::kFpLost)) {
      caller.fp = kUnknownFp;
      caller.flags = Frame::kUnchecked;
    }
    if (rule.is_in_link()) return take_link(frame, caller);
    return stack_.read_return_address(caller.above_return() - 8, caller.pc) ? StepResult{} : WalkEnd::kUnreadable;
  }

  StepResult take_link(const Frame& frame, Frame& caller) {
    caller.flags = Frame::kUnchecked;
    if (frame.pc != anchor_.values[Registers::kPc] || frame.sp != anchor_.values[Registers::kSp]) {
      return WalkEnd::kNoUnwindInfo;
    }
    if constexpr (kHasLink) {
      if (anchor_.has(Registers::kLink)) {
        caller.pc = anchor_.values[Registers::kLink] & processor::address_mask();
        return {};
      }
      if (count_ != 1) return WalkEnd::kUnknownRegister;
      const LeafCaller found = rules_.find_leaf_caller(frame.pc, caller.sp, stack_);
      caller.pc = found.pc;
      leaf_caller_ = found.function;
    }
    return caller.pc != 0 ? StepResult{} : WalkEnd::kUnknownRegister;
  }

  StepResult read_signal_frame() {
    for (unsigned number = 0; number < Registers::kCount; ++number) {
      uint64_t value = 0;
      if (!stack_.read(frame_->sp + uint64_t{8} * processor::signal_frame_slot(number), value))
        return WalkEnd::kUnreadable;
      anchor_.set(number, value);
    }
    anchor_kind_ = AddressKind::kInterrupted;
    return {};
  }

  Registers few_registers() const {
    Registers few;
    few.set(Registers::kPc, frame_->pc);
    few.set(Registers::kSp, frame_->sp);
    if (frame_->fp != kUnknownFp) few.set(Registers::kFp, frame_->fp);
    return few;
  }

  // Most complex rules need only pc, sp and fp after all, which spares a replay.
  bool step_few_registers(Frame& caller, AddressKind& kind) {
    if (anchor_count_ == count_) return false;
    Registers few = few_registers();
    kind = kind_;
    if (rules_.step_by_tables(few, kind, stack_) || !few.has(Registers::kFp)) return false;
    if (few.has(Registers::kLink)) return false;  // Only the anchor can hold it.
    caller = frame_of(few);
    return true;
  }

  [[gnu::cold]] StepResult move_anchor_to_caller() {
    if (rule_.kind != Rule::kSignal && (count_ - anchor_count_ > kMaxReplayedSteps || !replay())) {
      anchor_ = few_registers();
      anchor_kind_ = kind_;
    }
    anchor_count_ = count_ + 1;
    return rule_.kind == Rule::kSignal ? read_signal_frame() : rules_.step_by_tables(anchor_, anchor_kind_, stack_);
  }

  // Takes the steps from the anchor to the current frame again, on all the registers.
  bool replay() {
    for (; anchor_count_ < count_; ++anchor_count_) {
      if (!rules_.step_by_tables(anchor_, anchor_kind_, stack_)) continue;
      // Code without tables leaves the others as they were only if it has no frame to save them in, as in a PLT.
      const Frame frame = frame_of(anchor_);
      const Rule rule = rules_.find(frame.pc, anchor_kind_);
      Frame caller{};
      if ((rule.kind != Rule::kFromSp && rule.kind != Rule::kFromFp) || apply(rule, frame, caller)) return false;
      if (caller.sp != frame.sp + processor::kPushedByCall) anchor_.known = 0;
      anchor_.forget_link();
      anchor_.set(Registers::kPc, caller.pc);
      anchor_.set(Registers::kSp, caller.sp);
      if (caller.fp != kUnknownFp) anchor_.set(Registers::kFp, caller.fp);
      anchor_kind_ = AddressKind::kReturn;
    }
    return anchor_.values[Registers::kPc] == frame_->pc && anchor_.values[Registers::kSp] == frame_->sp;
  }

  StepResult check_caller(Frame& caller, AddressKind kind, Rule& rule) {
    if (rule.kind == Rule::kNotReturnAddress) return WalkEnd::kBadReturnAddress;
    const bool confirmed = rule.callee.contains(frame_->address());
    if (!confirmed && rule.has(Rule::kOnlyCallee) && !rules_.callee_can_jump_out(caller.pc, rule)) {
      contradicted_ = true;
      return WalkEnd::kBadReturnAddress;
    }
    if (!confirmed && !rule_.has(Rule::kProven) && kind == AddressKind::kReturn) caller.flags |= Frame::kUnsure;
    return {};
  }

  // A walk that fails may have gone wrong some steps before.
  size_t trusted_count(WalkEnd end) const {
    if (end == WalkEnd::kRoot || end == WalkEnd::kTooDeep || end == WalkEnd::kUnknownRegister) return count_;
    const auto is_sure = [&](size_t index) { return (store_.fresh(index).flags & Frame::kUnsure) == 0; };
    if (contradicted_) {
      // Stale frames agree with one another, so any step that was not sure may be the wrong one.
      size_t count = 1;
      while (count < store_.unbroken(count_) && is_sure(count)) ++count;
      return count;
    }
    for (size_t count = count_; count_ - count < kMaxTrimmed; --count) {
      if (is_sure(count - 1)) return count;
    }
    return count_ - 1;
  }

  const RuleCache& cache_;
  RuleFinder& rules_;
  StackReader& stack_;
  FrameStore& store_;

  // The last frame whose registers were all followed, and the count of frames up to it.
  Registers anchor_;
  AddressKind anchor_kind_ = AddressKind::kInterrupted;
  size_t anchor_count_ = 1;

  // The current frame, and the count of frames up to it.
  Frame* frame_;
  Rule rule_;
  AddressKind kind_ = AddressKind::kInterrupted;
  size_t count_ = 1;

  bool contradicted_ = false;  // A caller's call cannot have led to its callee.
  size_t stack_switches_ = 0;
  uint64_t leaf_caller_ = 0;  // The start of the second frame's function, if that was searched for.
};

size_t Walker::memory_needed(size_t max_frames) { return sizeof(Workspace) + max_frames * FrameStore::kBytesPerFrame; }

Walker::Walker(RuleCache& cache, size_t max_frames, void* memory)
    : cache_(&cache), workspace_(new(memory) Workspace(cache)), store_(max_frames, workspace_ + 1) {}

uint64_t Walker::function_start(uint64_t address) { return workspace_->rules.function_at(address).start; }

Walk Walker::walk(const WalkRequest& request, AddressSpace& space) {
  workspace_->rules.begin(space, request.own_thread ? request.registers.values[Registers::kPc] : 0);
  workspace_->stack.open(space, request.mapped_stack, request.registers.values[Registers::kSp]);
  return Pass(*this, request).run(request.in_system_call);
}

}  // namespace strobo::unwind
