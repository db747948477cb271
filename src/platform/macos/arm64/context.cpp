// SIGNAL-SAFE.
#include "platform/macos/context.h"

#include <mach/mach.h>

#include <algorithm>

#include "platform/hosting.h"
#include "platform/macos/macho.h"

namespace strobo::platform {

std::string_view platform_name() { return "macos-arm64"; }
std::optional<SystemCall> call_in(const CodeBefore& code) { return arm64_call_in(code); }
uint32_t macho_processor() { return MachoImage::kArm64; }

// The system's libraries are arm64e, and may sign a pointer in the bits above its address.
bool ThreadHandle::read_registers(std::span<uint64_t> values) const {
  constexpr uint64_t kAddressBits = (uint64_t{1} << 47) - 1;
  arm_thread_state64_t state{};
  mach_msg_type_number_t size = ARM_THREAD_STATE64_COUNT;
  if (thread_get_state(static_cast<thread_act_t>(handle_), ARM_THREAD_STATE64, reinterpret_cast<thread_state_t>(&state),
                       &size) != KERN_SUCCESS) {
    return false;
  }
  auto next = std::ranges::copy(state.__x, values.begin()).out;
  *next++ = arm_thread_state64_get_fp(state);
  *next++ = arm_thread_state64_get_lr(state) & kAddressBits;
  *next++ = arm_thread_state64_get_sp(state) & kAddressBits;
  *next = arm_thread_state64_get_pc(state) & kAddressBits;
  return true;
}

}  // namespace strobo::platform

asm(R"(
  .text
  .p2align 2
  .globl _strobo_read_own_registers
  .private_extern _strobo_read_own_registers
_strobo_read_own_registers:
  .cfi_startproc
  add x0, x0, #19*8
  stp x19, x20, [x0], #16
  stp x21, x22, [x0], #16
  stp x23, x24, [x0], #16
  stp x25, x26, [x0], #16
  stp x27, x28, [x0], #16
  stp x29, x30, [x0], #16
  mov x1, sp
  stp x1, x30, [x0]
  mov x0, #0x1fff80000
  ret
  .cfi_endproc

  .globl _strobo_call_on_stack
  .private_extern _strobo_call_on_stack
_strobo_call_on_stack:
  .cfi_startproc
  stp x29, x30, [sp, #-16]!
  mov x29, sp
  .cfi_def_cfa w29, 16
  .cfi_offset w30, -8
  .cfi_offset w29, -16
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], #16
  ret
  .cfi_endproc
)");
