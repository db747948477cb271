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

// The first few instructions of a function, as far as they run straight on.
struct Opening {
  uint64_t end = 0;
  int64_t depth = 0;  // How far they move rsp by constants.
  // To overwrite a register is to give it a value that cannot be told from the code.
  bool overwrites_sp = false;      // Only the last of them can.
  uint64_t fp_overwritten_at = 0;  // 0 if none does.
};

// It ends at `limit` at the latest.
Opening read_opening(ModuleReader& code, uint64_t start, uint64_t limit);

struct FrameSize {
  int32_t below_entry = 0;          // How far rsp has moved since the function's start.
  std::optional<int32_t> below_fp;  // rbp - rsp, if the function has set rbp.
};

// Empty if the function moves rsp by an amount that varies, as for alloca. `function` may start at its entry, or
// where it sets its frame pointer.
std::optional<FrameSize> frame_size_at(ModuleReader& code, Range function, uint64_t pc);

}  // namespace strobo::unwind::x86
