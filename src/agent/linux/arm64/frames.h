// What the kernel and the C library put on a thread's stacks, on arm64. x86_64/frames.h says what each is for.
//
// A signal's frame is the siginfo_t, the context, the records of other registers that do not fit in the context, and
// last a frame record. SIGNAL-SAFE, except thread_data_above_control_block.
#pragma once

#include <link.h>
#include <ucontext.h>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <span>

#include "agent/linux/actions.h"

namespace strobo::agent {

constexpr uint64_t kRedZone = 0;
constexpr size_t kSmallestSignalStack = 5120;

// At most. Call it before the program can open a library.
inline size_t thread_data_above_control_block() {
  size_t total = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* sum) {
        for (const Elf64_Phdr& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          if (segment.p_type == PT_TLS) *static_cast<size_t*>(sum) += segment.p_memsz + 4 * segment.p_align;
        }
        return 0;
      },
      &total);
  return total;
}

inline uint64_t stack_pointer(const ucontext_t& context) { return context.uc_mcontext.sp; }
inline int64_t call_result(const ucontext_t& context) { return static_cast<int64_t>(context.uc_mcontext.regs[0]); }

inline bool is_leaving_call(const ucontext_t& context) {
  return reinterpret_cast<const uint32_t*>(context.uc_mcontext.pc)[-1] == platform::kSystemCallInstruction;
}

struct HandlerEntry {
  const uint32_t* returns_to;
  uint64_t frame_record;
};
__attribute__((always_inline)) inline HandlerEntry handler_entry() {
  return {static_cast<const uint32_t*>(__builtin_return_address(0)),
          *static_cast<const uint64_t*>(__builtin_frame_address(0))};
}

inline uint64_t frame_of(const ucontext_t* context) { return reinterpret_cast<uint64_t>(context) - sizeof(siginfo_t); }

inline bool is_kernel_frame(const siginfo_t* info, const ucontext_t* context, HandlerEntry entry) {
  constexpr uint32_t kAskForSigreturn = 0xd2800008 | SYS_rt_sigreturn << 5;  // mov x8, #SYS_rt_sigreturn
  return reinterpret_cast<uint64_t>(info) == frame_of(context) && entry.returns_to[0] == kAskForSigreturn &&
         entry.returns_to[1] == platform::kSystemCallInstruction;
}

// Long vectors overflow the context, and one of its records then has the address of the rest.
inline void follow_move(ucontext_t& context, HandlerEntry& entry, int64_t distance) {
  entry.frame_record += distance;
  for (unsigned char* place = context.uc_mcontext.__reserved;;) {
    auto& record = *reinterpret_cast<extra_context*>(place);
    if (record.head.magic == EXTRA_MAGIC) record.datap += distance;
    if (record.head.size == 0) return;
    place += record.head.size;
  }
}

[[noreturn]] inline void enter_frame(HandlerEntry entry,
                                     void (*function)(int, siginfo_t*, ucontext_t*, Handler, SignalMask), int number,
                                     siginfo_t* info, ucontext_t* context, Handler handler, SignalMask mask) {
  register int x0 asm("x0") = number;
  register siginfo_t* x1 asm("x1") = info;
  register ucontext_t* x2 asm("x2") = context;
  register Handler x3 asm("x3") = handler;
  register SignalMask x4 asm("x4") = mask;
  register uint64_t x5 asm("x5") = entry.frame_record;
  register const uint32_t* x6 asm("x6") = entry.returns_to;
  register auto* x16 asm("x16") = function;
  asm volatile("mov sp, x1\n mov x29, x5\n mov x30, x6\n br x16"
               :
               : "r"(x0), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x6), "r"(x16)
               : "memory");
  __builtin_unreachable();
}

}  // namespace strobo::agent
