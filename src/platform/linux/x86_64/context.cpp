// SIGNAL-SAFE.
#include "platform/linux/context.h"

#include <cerrno>

#include "platform/linux/restartable_calls.h"
#include "platform/linux/signals.h"

namespace strobo::platform {
namespace {

constexpr uint64_t kInstructionSize = 2;

// `syscall` leaves the return address in rcx and the flags in r11.
bool is_before_end_of_call(const greg_t* registers, uint64_t bytes) {
  return static_cast<uint64_t>(registers[REG_RCX]) - static_cast<uint64_t>(registers[REG_RIP]) == bytes &&
         registers[REG_R11] == registers[REG_EFL];
}

}  // namespace

Interrupt::Origin origin_of(const ucontext_t& context, Interrupt::Cause /*cause*/) {
  constexpr greg_t kResumeFlag = 1 << 16;  // A fault sets it.
  const greg_t* registers = context.uc_mcontext.gregs;
  if (is_before_end_of_call(registers, 0) || is_before_end_of_call(registers, kInstructionSize)) {
    const bool unmasks = (registers[REG_RDI] == SIG_UNBLOCK || registers[REG_RDI] == SIG_SETMASK) &&
                         registers[REG_R10] == sizeof(SignalMask) && registers[REG_RAX] == 0;
    return unmasks ? Interrupt::Origin::kUnmasking : Interrupt::Origin::kKernel;
  }
  return (registers[REG_EFL] & kResumeFlag) != 0 ? Interrupt::Origin::kKernel : Interrupt::Origin::kUserMode;
}

bool is_restarting(const ucontext_t& context) {
  const greg_t* registers = context.uc_mcontext.gregs;
  const greg_t number = registers[REG_RAX];
  return is_before_end_of_call(registers, kInstructionSize) &&
         (number == SYS_open || number == SYS_creat || honours_restart_flag(number, registers[REG_RSI]));
}

void fail_restarting_call(ucontext_t& context) {
  context.uc_mcontext.gregs[REG_RIP] += kInstructionSize;
  context.uc_mcontext.gregs[REG_RAX] = -EINTR;
}

void read_registers(const Interrupt& interrupt, std::span<uint64_t> values) {
  static constexpr std::array<uint8_t, 17> kByDwarfNumber = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                             REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                             REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  const greg_t* registers = static_cast<const ucontext_t*>(interrupt.context)->uc_mcontext.gregs;
  for (size_t i = 0; i < kByDwarfNumber.size(); ++i) values[i] = registers[kByDwarfNumber[i]];
}

}  // namespace strobo::platform
