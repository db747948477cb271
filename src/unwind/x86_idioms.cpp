// SIGNAL-SAFE.
#include "unwind/x86_idioms.h"

#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace strobo::unwind::x86 {
namespace {

using namespace std::string_view_literals;

// In a pattern, `?` stands for any byte.
bool matches(ModuleReader& code, uint64_t address, std::string_view pattern) {
  const Bytes bytes = code.view(address, pattern.size());
  if (bytes.size() != pattern.size()) return false;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (pattern[i] != '?' && bytes[i] != static_cast<uint8_t>(pattern[i])) return false;
  }
  return true;
}

uint64_t skip_endbr64(ModuleReader& code, uint64_t address) {
  return matches(code, address, "\xf3\x0f\x1e\xfa"sv) ? address + 4 : address;
}

Instruction call_of_size(ModuleReader& code, uint64_t return_address, unsigned size, uint8_t opcode) {
  const Bytes bytes = code.view(return_address - size, size);
  if (bytes.size() != size || bytes[0] != opcode) return {};
  const Instruction instruction = decode(bytes);
  return instruction.is_call() && instruction.size == size ? instruction : Instruction{};
}

}  // namespace

bool is_within(ModuleReader& code, uint64_t pc, std::string_view pattern, std::initializer_list<unsigned> offsets) {
  bool found = false;
  for (const unsigned offset : offsets) found = found || matches(code, pc - offset, pattern);
  return found;
}

Instruction call_before(ModuleReader& code, uint64_t return_address, bool& ambiguous) {
  Instruction indirect;
  for (const unsigned size : {6U, 2U, 3U, 4U, 7U}) {  // Without prefixes, which change nothing that matters here.
    if (!indirect.is_call()) indirect = call_of_size(code, return_address, size, 0xff);
  }
  const Instruction direct = call_of_size(code, return_address, 5, 0xe8);
  ambiguous = direct.is_call() && indirect.is_call();
  return direct.is_call() ? direct : indirect;
}

uint64_t slot_of_stub(ModuleReader& code, uint64_t address) {
  address = skip_endbr64(code, address);
  if (matches(code, address, "\x41\xbb"sv)) address += 6;  // mov $index, %r11d (mold)
  const Instruction jump = decode(code, address);
  return jump.effect == Effect::kJumpThroughSlot ? jump.target(address) : 0;
}

bool is_lazy_binding_jump(ModuleReader& code, uint64_t address, uint64_t slot) {
  // push GOT+8(%rip); jmp *GOT+16(%rip)
  int32_t distance = 0;
  return matches(code, address - 6, "\xff\x35"sv) && code.read(address - 4, distance) &&
         address + static_cast<uint64_t>(distance) + 8 == slot;
}

bool has_restored_fp(ModuleReader& code, uint64_t pc) {
  for (int i = 0; i < 8; ++i) {
    const Instruction next = decode(code, pc);
    if (next.effect != Effect::kNone && next.effect != Effect::kPop && next.effect != Effect::kClobberSp) {
      return next.effect == Effect::kReturn;
    }
    pc += next.size;
  }
  return false;
}

bool follows_epilogue(ModuleReader& code, uint64_t address) {
  // rbx, rbp, or r12 to r15. No offset of a pointer ends in such a byte.
  uint8_t before = 0;
  return code.read(address - 1, before) && before >= 0x5b && before <= 0x5f;
}

uint32_t probed_size(ModuleReader& code, uint64_t address) {
  // The loop begins with sub $4096, %rsp, and runs until rsp is r11. Other work may be scheduled before it.
  if (!matches(code, address, "\x48\x81\xec\0\x10\0\0"sv)) return 0;
  for (uint64_t operand = address - 4; address - operand <= 32; --operand) {
    uint32_t value = 0;
    if (!code.read(operand, value)) break;
    if (matches(code, operand - 4, "\x4c\x8d\x9c\x24"sv)) return 0 - value;  // GCC: lea -SIZE(%rsp), %r11
    if (matches(code, operand - 3, "\x49\x81\xeb"sv)) return value;          // LLVM: sub $SIZE, %r11
  }
  return 0;
}

bool is_signal_return(ModuleReader& code, uint64_t pc) {
  // mov $SYS_rt_sigreturn, %rax (or %eax); syscall
  return is_within(code, pc, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv, {0, 7}) ||
         is_within(code, pc, "\xb8\x0f\0\0\0\x0f\x05"sv, {0, 5});
}

bool is_fiber_exit(ModuleReader& code, uint64_t pc) {
  // Go's runtime.goexit: nop; call goexit1; nop; int3
  if (matches(code, pc - 1, "\x90\xe8????\x90\xcc"sv)) return true;
  pc = skip_endbr64(code, pc);
  // glibc's __start_context: mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi
  // Boost.Context's make_fcontext: xor %rdi, %rdi; call _exit; hlt
  return is_within(code, pc, "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"sv, {0, 3, 7, 10}) ||
         is_within(code, pc, "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff\x74?\xe8????"sv, {12, 17}) ||
         matches(code, pc, "\x48\x31\xff\xe8????\xf4"sv);
}

bool is_loader_entry(ModuleReader& code, uint64_t pc) {
  // call _dl_init; lea _dl_fini(%rip), %rdx; mov %r13, %rsp; jmp *%r12
  return is_within(code, pc, "\xe8????\x48\x8d\x15????\x4c\x89\xec\x41\xff\xe4"sv, {5, 12, 15});
}

bool is_clone_return(ModuleReader& code, uint64_t pc) {
  // syscall; test %rax, %rax; jl error; je child; ret
  return is_within(code, pc, "\x0f\x05\x48\x85\xc0\x7c?\x74\x01\xc3"sv, {2, 5, 7});
}

}  // namespace strobo::unwind::x86
