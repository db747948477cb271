// Recognises the few fixed sequences of x86-64 code that tables do not describe. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "unwind/module_reader.h"
#include "unwind/x86_instruction.h"

namespace strobo::unwind::x86 {

// Whether `pc` is at one of the `offsets` in the pattern, in which `?` stands for any byte.
bool is_within(ModuleReader& code, uint64_t pc, std::string_view pattern, std::initializer_list<unsigned> offsets);

// The call that ends at `return_address`; kInvalid if there is none. Code cannot be decoded backwards with certainty:
// `ambiguous` says that the bytes of a direct call also end like an indirect one.
Instruction call_before(ModuleReader& code, uint64_t return_address, bool& ambiguous);

// If `address` is a PLT stub, the slot that it jumps through; else 0.
uint64_t slot_of_stub(ModuleReader& code, uint64_t address);

// Whether the jump at `address`, through `slot`, is the one by which a PLT enters the dynamic linker.
bool is_lazy_binding_jump(ModuleReader& code, uint64_t address, uint64_t slot);

// Whether `pc` is in the last few instructions of an epilogue, after the one that restores rbp.
bool has_restored_fp(ModuleReader& code, uint64_t pc);

// Whether the indirect jump at `address` comes just after an epilogue's last pop, and so is a tail call.
bool follows_epilogue(ModuleReader& code, uint64_t address);

// A large frame is made a page at a time, by a loop that touches each page.
constexpr int64_t kProbeStep = 4096;

// If such a loop starts at `address`, how far it moves rsp in all; else 0.
uint32_t probed_size(ModuleReader& code, uint64_t address);

// Whether `pc` is in the trampoline to which a signal handler returns.
bool is_signal_return(ModuleReader& code, uint64_t pc);

// Whether `pc` is where the first function of a fiber or goroutine would return to.
bool is_fiber_exit(ModuleReader& code, uint64_t pc);

// Whether `pc` is in the dynamic linker's entry point, between the libraries' constructors and the program's start.
bool is_loader_entry(ModuleReader& code, uint64_t pc);

// Whether `pc` is just after the clone system call, where parent and child still run the same code.
bool is_clone_return(ModuleReader& code, uint64_t pc);

}  // namespace strobo::unwind::x86
