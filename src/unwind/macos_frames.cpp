// SIGNAL-SAFE.
#include "unwind/macos_frames.h"

#include <algorithm>
#include <array>

namespace strobo::unwind {

// Each entry pushes a frame of zeros, and calls.
namespace x86 {

// push $0; push %rbp; mov %rsp, %rbp; sub $16, %rsp; call
inline constexpr std::array<uint8_t, 11> kThreadEntry = {0x6a, 0, 0x55, 0x48, 0x89, 0xe5, 0x48, 0x83, 0xec, 0x10, 0xe8};
inline constexpr std::array<uint8_t, 6> kThreadEntryOffsets = {0, 2, 3, 6, 10, 15};

// A machine context has two words about the exception, then rax, rbx, rcx, rdx, rdi, rsi, rbp, rsp and the rest.
constexpr uint64_t context_slot(unsigned number) {
  constexpr std::array<uint8_t, 6> kFirst = {0, 3, 2, 1, 5, 4};
  return 2 + (number < kFirst.size() ? kFirst[number] : number);
}

// It lies below a siginfo_t and the ucontext_t.
constexpr bool is_context(uint64_t context, uint64_t size, uint64_t size_field) {
  return context + size + 104 + 40 == size_field;
}

}  // namespace x86

namespace arm64 {

inline constexpr std::array<uint8_t, 4> kThreadEntry = {0xff, 0x7f, 0xbf, 0xa9};  // stp xzr, xzr, [sp, #-16]!
inline constexpr std::array<uint8_t, 3> kThreadEntryOffsets = {0, 4, 8};

constexpr uint64_t context_slot(unsigned number) { return 2 + number; }

// It follows the ucontext_t.
constexpr bool is_context(uint64_t context, uint64_t /*size*/, uint64_t size_field) {
  return context - (size_field + 16) < 16;
}

}  // namespace arm64

namespace macos {

bool is_thread_entry(ModuleReader& code, uint64_t pc) {
  return std::ranges::any_of(processor::kThreadEntryOffsets, [&](uint64_t offset) {
    return std::ranges::equal(code.view(pc - offset, processor::kThreadEntry.size()), processor::kThreadEntry);
  });
}

// The machine context's size depends on the processor's model. The ucontext_t ends with that size and a pointer to the
// context, which must agree with where the two lie.
StepResult leave_signal_trampoline(StackReader& stack, Registers& registers) {
  constexpr uint64_t kFarthest = 8 << 10, kSmallestContext = 256;
  const uint64_t sp = registers.values[Registers::kSp];
  for (uint64_t field = sp; field - sp < kFarthest; field += 8) {
    uint64_t size = 0, context = 0;
    if (!stack.read(field, size) || !stack.read(field + 8, context)) return WalkEnd::kUnreadable;
    const bool is_near = size >= kSmallestContext && size < kFarthest && context - sp < kFarthest;
    if (!is_near || !processor::is_context(context, size, field)) continue;
    Registers interrupted;
    for (unsigned number = 0; number < Registers::kCount; ++number) {
      uint64_t value = 0;
      if (!stack.read(context + 8 * processor::context_slot(number), value)) return WalkEnd::kUnreadable;
      interrupted.set(number, number == Registers::kPc ? value & processor::address_mask() : value);
    }
    registers = interrupted;
    return {};
  }
  return WalkEnd::kNoUnwindInfo;
}

}  // namespace macos
}  // namespace strobo::unwind
