// What one pass over a function's x86-64 code can tell. Each gives up on a function that is too long. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <optional>

#include "unwind/address_space.h"
#include "unwind/module_reader.h"

namespace strobo::unwind::x86 {

// The likely extent of the function that starts at `start`, for code without tables.
Range function_from(ModuleReader& code, uint64_t start);

// False only if the function can end in no other way than by returning: it has no tail call and no part elsewhere.
bool can_jump_out(ModuleReader& code, Range function);

// For code without tables: the function around `pc`, from the instruction that sets its frame pointer onwards.
// Empty if there is none, or it has given up its frame by `pc`.
Range framed_function_around(ModuleReader& code, uint64_t pc);

struct FrameSize {
  int32_t below_entry = 0;          // How far rsp has moved since the function's start.
  std::optional<int32_t> below_fp;  // rbp - rsp, if the function has set rbp.
};

// Empty if the function moves rsp by an amount that varies, as for alloca.
std::optional<FrameSize> frame_size_at(ModuleReader& code, Range function, uint64_t pc);

}  // namespace strobo::unwind::x86
