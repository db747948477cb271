// No register says that the thread comes from the kernel, so this looks at the code around it. That may not be
// readable, and the kernel is asked for it. SIGNAL-SAFE.
#include "platform/linux/context.h"
#include "platform/compiler.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "platform/linux/arm64/waiting.h"
#include "platform/linux/restartable_calls.h"
#include "platform/linux/syscall.h"
#include "platform/memory.h"

namespace strobo::platform {
namespace {

constexpr uint64_t kInstructionSize = 4;
constexpr size_t kCallNumber = 8;  // A call leaves this register as it was.

uint32_t instruction_at(uint64_t address) {
  uint32_t instruction = 0;
  return read_value(address, instruction) ? instruction : 0;
}

bool touches_memory(uint32_t instruction) {
  const bool loads_or_stores = (instruction & 0x0a000000) == 0x08000000;
  const bool does_so_with_sve = (instruction & 0x9e000000) == 0x84000000;
  const bool zeroes_a_block = (instruction & ~0x1fU) == 0xd50b7420;  // dc zva
  return loads_or_stores || does_so_with_sve || zeroes_a_block;
}

// At each of the scheduler's ticks, one of these grows: by where the tick found the thread.
struct TickedTime {
  int64_t user = 0, kernel = 0;
};

// As of the thread's last timer interrupt. For its handler alone.
STROBO_THREAD_LOCAL TickedTime last_ticked;

// The timer fires at a tick, and usually at each, so this is mostly about the one tick that has raised the signal.
bool ticked_mostly_in_kernel() {
  constexpr clockid_t kOwnTicks = ~0U << 3 | 4, kOwnUserTicks = kOwnTicks | 1;
  timespec user{}, both{};
  sys(SYS_clock_gettime, kOwnUserTicks, &user);
  sys(SYS_clock_gettime, kOwnTicks, &both);
  const TickedTime now{to_ns(user), to_ns(both) - to_ns(user)};
  const TickedTime before = std::exchange(last_ticked, now);
  return now.kernel - before.kernel > now.user - before.user;
}

}  // namespace

Interrupt::Origin origin_of(const ucontext_t& context, Interrupt::Cause cause) {
  using Origin = Interrupt::Origin;
  // These fire in user mode. Finding the rare one that came late would cost every sample a system call.
  if (cause == Interrupt::Cause::kUserClock || cause == Interrupt::Cause::kUserClockFirst) return Origin::kUserMode;
  const mcontext_t& saved = context.uc_mcontext;
  const bool was_in_kernel = cause == Interrupt::Cause::kCpuTimer && ticked_mostly_in_kernel();
  if (instruction_at(saved.pc - kInstructionSize) == kSystemCallInstruction) {
    return saved.regs[kCallNumber] == SYS_rt_sigprocmask && saved.regs[0] == 0 ? Origin::kUnmasking : Origin::kKernel;
  }
  // A call that is wound back and an access that has faulted are both about to run again.
  const uint32_t next = instruction_at(saved.pc);
  return next == kSystemCallInstruction || (was_in_kernel && touches_memory(next)) ? Origin::kKernel
                                                                                   : Origin::kUserMode;
}

// A call that is wound back looks exactly like one that is about to be made. If it would wait, EINTR is what a signal
// a moment later would have made of either. If not, going on is what a signal a moment earlier would have allowed.
bool is_restarting(const ucontext_t& context) {
  const mcontext_t& saved = context.uc_mcontext;
  const auto number = static_cast<long>(saved.regs[kCallNumber]);
  std::array<long, 6> arguments{};
  std::copy_n(saved.regs, arguments.size(), arguments.begin());
  return honours_restart_flag(number, arguments[1]) && instruction_at(saved.pc) == kSystemCallInstruction &&
         would_wait(number, arguments);
}

void fail_restarting_call(ucontext_t& context) {
  context.uc_mcontext.pc += kInstructionSize;
  context.uc_mcontext.regs[0] = -EINTR;
}

void read_registers(const Interrupt& interrupt, std::span<uint64_t> values) {
  constexpr size_t kSp = 31, kPc = 32;
  const mcontext_t& saved = static_cast<const ucontext_t*>(interrupt.context)->uc_mcontext;
  std::ranges::copy(saved.regs, values.begin());
  values[kSp] = saved.sp;
  values[kPc] = saved.pc;
}

}  // namespace strobo::platform
