// Single steps by the trap flag.
#include "unwind/single_stepping.h"

#include <array>

namespace strobo::unwind {

Registers registers_of(const ucontext_t& context) {
  constexpr std::array kOrder = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
                                 REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  Registers registers;
  for (unsigned i = 0; i < kOrder.size(); ++i) registers.set(i, context.uc_mcontext.gregs[kOrder[i]]);
  return registers;
}

[[gnu::naked]] void SingleStepping::start() {
  asm("pushfq; .cfi_adjust_cfa_offset 8; orq $0x100, (%rsp); popfq; .cfi_adjust_cfa_offset -8; ret");
}

[[gnu::naked]] void SingleStepping::stop() {
  asm("pushfq; .cfi_adjust_cfa_offset 8; andq $~0x100, (%rsp); popfq; .cfi_adjust_cfa_offset -8; ret");
}

void SingleStepping::on_trap(ucontext_t& context) { on_step_(context); }

}  // namespace strobo::unwind
