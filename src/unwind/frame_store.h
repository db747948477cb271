// The frames of the walk in progress and of the one before it. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "unwind/rule_finder.h"
#include "unwind/stack_reader.h"

namespace strobo::unwind {

// Stands in `Walk::frames` where the middle of a very deep stack was left out.
constexpr uint64_t kOmittedFrames = uint64_t{1} << 56;

// One frame's registers, and where they were read. Its return address was read just below `sp`.
struct Frame {
  enum Flag : uint8_t {
    kUsesFp = 1,     // Its rule needs fp. Once kept: the walk from here to the root does.
    kExactPc = 2,    // It is named by `pc` itself, not by the call before.
    kUnchecked = 4,  // It was found in a way that a later walk cannot check by reading the same slots.
    kUnsure = 8,     // Its call is not known to lead to the callee, nor does the callee's code bear out the step.
  };

  uint64_t pc, sp, fp;
  uint32_t module;  // As in Rule.
  int16_t fp_slot;  // From sp; 0 if fp is the callee's.
  int8_t sp_slot;   // From the slot of fp; 0 if sp was calculated.
  uint8_t flags;

  uint64_t address() const { return (flags & kExactPc) != 0 ? pc : pc - 1; }
};

class FrameStore {
 public:
  static constexpr size_t kBytesPerFrame = 2 * sizeof(Frame) + sizeof(uint64_t);

  FrameStore(size_t max_frames, void* memory)
      : max_frames_(max_frames),
        fresh_(static_cast<Frame*>(memory)),
        kept_(fresh_ + max_frames),
        addresses_(reinterpret_cast<uint64_t*>(kept_ + max_frames)) {}

  size_t max_frames() const { return max_frames_; }

  // A walk writes its frames from `first` onwards, leaf first. When they overflow, the outer half becomes a ring.
  Frame* first() const { return fresh_; }
  size_t room_after(const Frame* frame) const { return max_frames_ - 1 - static_cast<size_t>(frame - fresh_); }
  Frame* after(Frame* frame) const { return room_after(frame) == 0 ? fresh_ + inner_count() : frame + 1; }

  // The frame written after `index` others, unless the ring has passed over it.
  const Frame& fresh(size_t index) const {
    const size_t inner = inner_count();
    return fresh_[index < max_frames_ ? index : inner + (index - inner) % (max_frames_ - inner)];
  }
  // How many of the `written` frames are held without a gap, from the leaf on.
  size_t unbroken(size_t written) const { return written <= max_frames_ ? written : inner_count(); }

  // The frames of the previous walk, root first, that are above `sp` and would be found again by a walk that came to
  // one of them.
  std::span<const Frame> verify_kept(uint64_t sp, StackReader& stack, RuleFinder& rules) const;

  // A kept frame was reached again, through a callee that may keep its registers in other slots.
  void relink(size_t index, const Frame& found) {
    kept_[index].fp_slot = found.fp_slot;
    kept_[index].sp_slot = found.sp_slot;
  }

  // Makes the result: `reused` kept frames, then the first `count` of the `written` fresh ones.
  // Returns how many leading addresses have not changed.
  size_t finish(size_t reused, size_t written, size_t count, bool reached_root);

  std::span<const uint64_t> addresses() const { return {addresses_, size_}; }

 private:
  size_t inner_count() const { return max_frames_ / 2; }
  size_t keep(size_t reused, size_t count);
  size_t keep_both_ends(size_t written, size_t count);

  size_t max_frames_;
  Frame* fresh_;
  Frame* kept_;
  uint64_t* addresses_;
  size_t size_ = 0;
  size_t reusable_ = 0;  // So many kept frames lead to the root.
};

}  // namespace strobo::unwind
