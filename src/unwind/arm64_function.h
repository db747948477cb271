// What one pass over a function's arm64 code can tell. Each gives up on a function that is too long. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <optional>

#include "unwind/address_space.h"
#include "unwind/module_reader.h"

namespace strobo::unwind::arm64 {

constexpr uint64_t kLongestSweep = 8 << 10;

// The likely extent of the function that starts at `start`, for code without tables.
Range function_from(ModuleReader& code, uint64_t start);

// False only if the function can end in no other way than by returning: it has no tail call and no part elsewhere.
bool can_jump_out(ModuleReader& code, Range function);

// For a return address in code without tables: where its function saves x30, if it makes a frame record of that;
// else 0.
uint64_t frame_record_before(ModuleReader& code, uint64_t pc);

// x29 - sp at `pc` in the function's body. Empty if the function keeps no frame pointer, or if that varies.
std::optional<int32_t> size_below_fp(ModuleReader& code, Range function, uint64_t pc);

}  // namespace strobo::unwind::arm64
