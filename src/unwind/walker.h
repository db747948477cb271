// Turns one thread's registers into its stack. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "unwind/address_space.h"
#include "unwind/frame_store.h"
#include "unwind/registers.h"
#include "unwind/rule_cache.h"
#include "unwind/walk_end.h"

namespace strobo::unwind {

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

// One for each thread that takes samples. It remembers the previous walk and walks only what has changed.
class Walker {
 public:
  static constexpr size_t kMaxSteps = size_t{1} << 21;
  static constexpr size_t kMaxTableLookups = size_t{1} << 14;

  // A stack deeper than `max_frames` (at least 16) keeps both its ends.
  static size_t memory_needed(size_t max_frames);

  // `memory` is memory_needed(max_frames) bytes, aligned to 64, with any content. Only what a walk needs is touched.
  Walker(RuleCache& cache, size_t max_frames, void* memory);

  Walk walk(const WalkRequest& request, AddressSpace& space);

  // The stack pointer of one of the last walk's frames. The frame's variables lie from there up to its caller's.
  uint64_t sp_at(size_t index) const { return store_.sp_at(index); }

  // For an address in the last walk, whose space must still be there. The address itself if there are no tables.
  uint64_t function_start(uint64_t address);

 private:
  struct Workspace;
  class Pass;

  RuleCache* cache_;
  Workspace* workspace_;
  FrameStore store_;
};

}  // namespace strobo::unwind
