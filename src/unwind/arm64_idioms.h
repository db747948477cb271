// Recognises the few fixed sequences of arm64 code that tables do not describe. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <optional>

#include "unwind/module_reader.h"

namespace strobo::unwind::arm64 {

// If `address` is a linker's stub, the slot that it jumps through; else 0.
uint64_t slot_of_stub(ModuleReader& code, uint64_t address);

// If the indirect jump at `address` ends a linker's stub, how many bytes that has pushed for the dynamic linker.
std::optional<int32_t> pushed_by_stub(ModuleReader& code, uint64_t address);

// Whether the indirect jump at `address` comes just after an epilogue, and so is a tail call.
bool follows_epilogue(ModuleReader& code, uint64_t address);

// Whether `pc` is in the trampoline to which Linux has a signal handler return.
bool is_signal_return(ModuleReader& code, uint64_t pc);

// Whether `pc` is in the code to which the first function of a `makecontext` fiber returns.
bool is_context_exit(ModuleReader& code, uint64_t pc);

// Whether a return address that follows no call is that of a Boost.Context fiber's or a goroutine's first function.
bool is_fiber_exit(ModuleReader& code, uint64_t pc);

// Whether `pc` is in the dynamic linker's entry point, to which older glibc gives no tables.
bool is_loader_entry(ModuleReader& code, uint64_t pc);

// Whether `pc` is just after the clone system call, where parent and child still run the same code.
bool is_clone_return(ModuleReader& code, uint64_t pc);

}  // namespace strobo::unwind::arm64
