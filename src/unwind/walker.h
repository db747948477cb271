// Turns one thread's registers into its stack. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "unwind/address_space.h"
#include "unwind/registers.h"

namespace strobo::unwind {

enum class WalkEnd : uint8_t {
  kRoot,              // The entry point of the process, thread or fiber.
  kNoUnwindInfo,      // No tables, and no frame pointer that could be trusted.
  kUnreadable,        // The stack or the tables could not be read.
  kBadReturnAddress,  // The tables led to something that cannot be the caller.
  kUnknownRegister,   // The rule needs a register that was not given and cannot be recovered.
  kTooDeep,           // More than Walker::kMaxSteps frames.
};

// Stands in `Walk::frames` where the middle of a very deep stack was left out.
constexpr uint64_t kOmittedFrames = uint64_t{1} << 56;

struct WalkRequest {
  Registers registers;
  // Stack memory that is certain to stay readable during the walk, and is read in place. May be empty.
  Range mapped_stack;
  // The walk runs on the interrupted thread itself, so the module of the first frame cannot be unloaded meanwhile.
  bool own_thread = false;
  // The program counter follows a system call in which the thread waits, and does not point into it.
  bool in_system_call = false;
};

struct Walk {
  // Root first: an address inside each caller's call instruction, then the interrupted one. Holds until the next walk.
  std::span<const uint64_t> frames;
  size_t unchanged = 0;  // So many leading frames equal those of this walker's previous walk.
  WalkEnd end = WalkEnd::kRoot;
  // The work done, from which the caller can bound the walk's cost without a clock.
  size_t steps = 0;
  size_t table_lookups = 0;
};

// Rules already worked out, shared by all the walkers of a process. Zeroed memory is an empty cache.
class RuleCache {
 public:
  void clear() {}
};

// One for each thread that takes samples. It remembers the previous walk and walks only what has changed.
class Walker {
 public:
  static constexpr size_t kMaxSteps = size_t{1} << 21;

  // A stack deeper than `max_frames` (at least 16) keeps both its ends.
  static size_t memory_needed(size_t max_frames) { return max_frames * sizeof(uint64_t); }

  // `memory` is memory_needed(max_frames) bytes, aligned to 64, with any content. Only what a walk needs is touched.
  Walker(RuleCache& /*cache*/, size_t /*max_frames*/, void* memory) : frames_(static_cast<uint64_t*>(memory)) {}

  Walk walk(const WalkRequest& request, AddressSpace& /*space*/) {
    frames_[0] = request.registers.values[Registers::kPc];
    return {.frames = {frames_, 1}, .end = WalkEnd::kNoUnwindInfo};
  }

 private:
  uint64_t* frames_;
};

}  // namespace strobo::unwind
