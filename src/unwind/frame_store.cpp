// SIGNAL-SAFE.
#include "unwind/frame_store.h"

#include <algorithm>

namespace strobo::unwind {
namespace {

bool holds(StackReader& stack, uint64_t slot, uint64_t expected) {
  uint64_t value = 0;
  return stack.read(slot, value) && value == expected;
}

bool is_intact(const Frame& frame, StackReader& stack, RuleFinder& rules) {
  if ((frame.flags & Frame::kUnchecked) != 0 || !holds(stack, frame.sp - 8, frame.pc)) return false;
  const uint64_t fp_slot = frame.sp + static_cast<uint64_t>(frame.fp_slot);
  if ((frame.flags & Frame::kUsesFp) != 0 && frame.fp_slot != 0 && !holds(stack, fp_slot, frame.fp)) return false;
  if (frame.sp_slot != 0 && !holds(stack, fp_slot + static_cast<uint64_t>(frame.sp_slot), frame.sp)) return false;
  return rules.still_loaded(frame.module);
}

}  // namespace

// A walk is a chain of loads that each wait for the one before. These loads are independent, so they overlap.
std::span<const Frame> FrameStore::verify_kept(uint64_t sp, StackReader& stack, RuleFinder& rules) const {
  const Range mapped = stack.mapped();
  const uint64_t mapped_end = mapped.contains(sp, 8) ? mapped.end : 0;
  const uint64_t floor = sp + 7;
  const Frame* frame = kept_;
  for (const Frame* const end = kept_ + reusable_; frame != end && frame->sp > floor; ++frame) {
    const bool is_plain = frame->sp_slot == 0 && (frame->flags & (Frame::kUnchecked | Frame::kUsesFp)) == 0;
    if (is_plain && frame->module == 0 && frame->sp < mapped_end) [[likely]] {
      if (load_word(frame->sp - 8) != frame->pc) break;
    } else if (!is_intact(*frame, stack, rules)) {
      break;
    }
  }
  return {kept_, frame};
}

size_t FrameStore::finish(size_t reused, size_t written, size_t count, bool reached_root) {
  const bool overflowed = written > max_frames_;
  const size_t unchanged = overflowed ? keep_both_ends(written, count) : keep(reused, count);
  reusable_ = reached_root && !overflowed ? size_ : 0;
  return unchanged;
}

size_t FrameStore::keep(size_t reused, size_t count) {
  const size_t size = reused + count;
  size_t unchanged = reused;
  while (unchanged < std::min(size, size_) && addresses_[unchanged] == fresh_[size - 1 - unchanged].address()) {
    ++unchanged;
  }

  // Without frame pointers, rbp holds anything and changes often. It is compared only where the result depends on it.
  const auto passes_fp_up = [](const Frame& frame) { return frame.fp_slot == 0 ? frame.flags & Frame::kUsesFp : 0; };
  int inherited = reused > 0 ? passes_fp_up(kept_[reused - 1]) : 0;
  Frame* kept = kept_ + reused;
  uint64_t* address = addresses_ + reused;
  for (const Frame *frame = fresh_ + count, *const leaf = fresh_; frame-- != leaf; ++kept) {
    *kept = *frame;
    *address++ = frame->address();
    if (inherited != 0) kept->flags |= Frame::kUsesFp;
    inherited = frame->fp_slot == 0 ? inherited | (frame->flags & Frame::kUsesFp) : 0;
  }
  size_ = size;
  return unchanged;
}

size_t FrameStore::keep_both_ends(size_t written, size_t count) {
  const size_t inner = inner_count(), ring = max_frames_ - inner;
  const size_t first_outer = written - ring + 1;  // One place goes to the marker.
  if (count <= first_outer) return keep(0, std::min(count, inner));

  size_t size = 0, unchanged = 0;
  const auto append = [&](uint64_t address) {
    if (unchanged == size && size < size_ && addresses_[size] == address) ++unchanged;
    addresses_[size++] = address;
  };
  for (size_t i = count; i-- > first_outer;) append(fresh(i).address());
  append(kOmittedFrames);
  for (size_t i = inner; i-- > 0;) append(fresh_[i].address());
  size_ = size;
  return unchanged;
}

}  // namespace strobo::unwind
