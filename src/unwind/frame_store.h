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

// One frame's registers, and where they were read. Its return address was read just below `above_return`.
struct Frame : processor::ReturnPlace {
  enum Flag : uint8_t {
    kUsesFp = 1,     // Its rule needs fp. Once kept: the walk from here to the root does.
    kExactPc = 2,    // It is named by `pc` itself, not by the call before.
    kUnchecked = 4,  // It was found in a way that a later walk cannot check by reading the same slots.
    kUnsure = 8,     // Its call is not known to lead to the callee, nor does the callee's code bear out the step.
  };

  uint64_t pc, sp, fp;
  uint32_t module;  // As in Rule.
  int16_t fp_slot;  // From `above_return`; 0 if fp is the callee's.
  int8_t sp_slot;   // From the slot of fp; 0 if sp was calculated.
  uint8_t flags;

  uint64_t above_return() const { return sp + static_cast<uint64_t>(return_offset()); }
  uint64_t address() const { return (flags & kExactPc) != 0 ? pc : pc - 1; }
  // Whether its return address alone shows that it is still there.
  bool is_plain() const { return (module | static_cast<uint8_t>(sp_slot) | (flags & ~kUnsure)) == 0; }
};

class FrameStore {
 public:
  static constexpr size_t kBytesPerFrame = 2 * sizeof(Frame) + 2 * sizeof(uint64_t) + (kHasLink ? sizeof(int32_t) : 0);

  FrameStore(size_t max_frames, void* memory)
      : max_frames_(max_frames),
        fresh_(static_cast<Frame*>(memory)),
        kept_(fresh_ + max_frames),
        plain_sps_(reinterpret_cast<uint64_t*>(kept_ + max_frames)),
        addresses_(plain_sps_ + max_frames) {}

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

  // Starts a walk: finds the frames of the previous one that are above `sp`, and that a walk which came to one of
  // them would find again.
  void verify_kept(uint64_t sp, StackReader& stack, RuleFinder& rules);

  // A frame below this cannot join the verified ones.
  uint64_t next_kept_sp() const { return verified_ == 0 ? UINT64_MAX : kept_sp(verified_ - 1); }

  // Whether `frame`, which comes after `count` others, is a verified one. If so, the walk is complete.
  bool join(const Frame& frame, size_t count);

  // Makes the result: any joined frames, then the first `count` of the `written` fresh ones.
  // Returns how many leading addresses have not changed.
  size_t finish(size_t written, size_t count, bool reached_root);

  std::span<const uint64_t> addresses() const { return {addresses_, size_}; }
  uint64_t sp_at(size_t index) const;

 private:
  size_t inner_count() const { return max_frames_ / 2; }
  uint64_t kept_sp(size_t index) const { return plain_sps_[index] != 0 ? plain_sps_[index] : kept_[index].sp; }
  bool depends_on_fp(size_t index) const {
    return plain_sps_[index] == 0 && (kept_[index].flags & Frame::kUsesFp) != 0;
  }
  // One for each kept frame, after `addresses_`. They are there only with a link register.
  int32_t* return_offsets() const { return reinterpret_cast<int32_t*>(addresses_ + max_frames_); }
  void keep_return_offset(size_t index, const Frame& frame) {
    if (kHasLink) return_offsets()[index] = frame.return_offset();
  }
  bool is_intact(size_t index, uint64_t sp, StackReader& stack, RuleFinder& rules) const;
  size_t keep(size_t count);
  size_t keep_both_ends(size_t written, size_t count);

  size_t max_frames_;
  Frame* fresh_;

  // The previous walk, root first. Of a plain frame only two words are kept, so that checking it touches little
  // memory. Any other has 0 in `plain_sps_`, and is whole in `kept_`.
  Frame* kept_;
  uint64_t* plain_sps_;
  uint64_t* addresses_;
  size_t size_ = 0;
  bool reusable_ = false;  // It leads to the root without a gap.

  size_t verified_ = 0;  // So many kept frames are intact, and have not been passed by the walk in progress.
  size_t joined_ = 0;
};

}  // namespace strobo::unwind
