// SIGNAL-SAFE.
#include "agent/linux/signal_stacks.h"

#include <cerrno>
#include <utility>

#include "agent/linux/libc.h"
#include "frames.h"

namespace strobo::agent {
namespace {

using platform::sys;
constexpr int kAutoDisarm = static_cast<int>(1U << 31);

platform::StackBounds program_bounds() {
  const auto low = reinterpret_cast<uint64_t>(this_thread.program_stack.ss_sp);
  return {low, low + this_thread.program_stack.ss_size};
}

bool is_on_program_stack() { return program_bounds().contains(reinterpret_cast<uint64_t>(__builtin_frame_address(0))); }

bool is_strobos(const stack_t& stack) {
  return stack.ss_size != 0 && reinterpret_cast<uint64_t>(stack.ss_sp) == this_thread.interrupt_stack.low;
}

stack_t program_view() {
  stack_t view = this_thread.program_stack;
  view.ss_flags |= view.ss_size == 0 ? SS_DISABLE : is_on_program_stack() ? SS_ONSTACK : 0;
  return view;
}

// The kernel's rules.
int check(const stack_t& stack) {
  const int mode = stack.ss_flags & ~kAutoDisarm;
  if (is_on_program_stack()) return EPERM;
  if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK) return EINVAL;
  return mode != SS_DISABLE && stack.ss_size < kSmallestSignalStack ? ENOMEM : 0;
}

void keep(const stack_t& stack) {
  const bool disabled = (stack.ss_flags & SS_DISABLE) != 0;
  this_thread.program_stack = disabled ? stack_t{} : stack_t{stack.ss_sp, stack.ss_flags & kAutoDisarm, stack.ss_size};
}

}  // namespace

void remember_program_stack() {
  stack_t current{};
  if (sys(SYS_sigaltstack, nullptr, &current) == 0 && !is_strobos(current)) keep(current);
}

void restore_program_stack() {
  if (this_thread.program_stack.ss_size != 0) sys(SYS_sigaltstack, &this_thread.program_stack, nullptr);
  this_thread.program_stack = {};
}

int64_t distance_to_handler_stack(uint64_t frame, uint64_t interrupted_sp, const Action& action) {
  constexpr uint64_t kAlignment = 64, kAgentNeeds = 256;
  const platform::StackBounds ours = this_thread.interrupt_stack;
  if (!ours.contains(frame) || ours.contains(interrupted_sp)) return 0;
  const platform::StackBounds theirs = program_bounds();
  const bool nested = theirs.contains(interrupted_sp);
  const bool switches = (action.flags & SA_ONSTACK) != 0 && theirs.low != theirs.high && !nested;
  // Go asks the kernel directly, finds Strobo's stack, and takes it for its own.
  if (action.looks_like_go() && theirs.low == theirs.high) return 0;
  const uint64_t top = (switches ? theirs.high : interrupted_sp - kRedZone) / kAlignment * kAlignment;
  if ((switches || nested) && top < theirs.low + (ours.high - frame) + kAgentNeeds) return 0;
  return static_cast<int64_t>(top - ours.high);
}

stack_t disarm_program_stack() {
  return (this_thread.program_stack.ss_flags & kAutoDisarm) != 0 ? std::exchange(this_thread.program_stack, {})
                                                                 : stack_t{};
}

int change_program_stack(const stack_t* stack, stack_t* old) {
  if (this_thread.interrupt_stack.low == 0 || !is_in_charge()) {
    const int result = libc().sigaltstack(stack, old);
    if (result == 0 && old != nullptr && is_strobos(*old)) *old = program_view();
    return result;
  }
  const stack_t before = program_view();
  if (stack != nullptr) {
    const stack_t wanted = *stack;
    if (const int error = check(wanted); error != 0) {
      errno = error;
      return -1;
    }
    const platform::BlockAllSignals blocked;
    keep(wanted);
  }
  if (old != nullptr) *old = before;
  return 0;
}

STROBO_INTERPOSE(int, sigaltstack, const stack_t* stack, stack_t* old) { return change_program_stack(stack, old); }

// A fortified longjmp allows a jump to a lower address only from the signal stack, and asks the kernel if it is there.
STROBO_INTERPOSE(void, __longjmp_chk, sigjmp_buf place, int value) {
  (is_on_program_stack() ? libc().siglongjmp : libc().__longjmp_chk)(place, value);
}

}  // namespace strobo::agent
