// How a walk, or one step of it, ends. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <optional>

namespace strobo::unwind {

enum class WalkEnd : uint8_t {
  kRoot,              // The entry point of the process, thread or fiber.
  kNoUnwindInfo,      // No tables, and no frame pointer that could be trusted.
  kUnreadable,        // The stack or the tables could not be read.
  kBadReturnAddress,  // The tables led to something that cannot be the caller.
  kUnknownRegister,   // The rule needs a register that was not given and cannot be recovered.
  kTooDeep,           // More than Walker::kMaxSteps frames, or Walker::kMaxTableLookups that are not cached.
};

// Empty if the walk goes on.
using StepResult = std::optional<WalkEnd>;

}  // namespace strobo::unwind
