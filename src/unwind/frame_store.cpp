// SIGNAL-SAFE.
#include "unwind/frame_store.h"

#include <algorithm>

namespace strobo::unwind {
namespace {

// In place of a plain frame's sp, for a frame that cannot be checked. It is below every stack.
constexpr uint64_t kNeverIntact = 1;

[[gnu::noinline]] bool holds(StackReader& stack, uint64_t slot, uint64_t expected) {
  uint64_t value = 0;
  return stack.read(slot, value) && value == expected;
}

bool holds_return_address(StackReader& stack, uint64_t above, uint64_t expected) {
  if (!kHasLink) return holds(stack, above - 8, expected);
  uint64_t value = 0;
  return stack.read_return_address(above - 8, value) && value == expected;
}

uint64_t above_return(uint64_t sp, const int32_t* offsets, size_t i) {
  return kHasLink ? sp + static_cast<uint64_t>(offsets[i]) : sp;
}

// Passes over plain frames that are intact and whose slot ends in `in_place`. A walk is a chain of loads that each wait
// for the one before; these loads are independent, so they overlap.
[[gnu::noinline]] size_t skip_intact(size_t i, const uint64_t* sps, const int32_t* offsets, const uint64_t* addresses,
                                     Range in_place) {
  const uint64_t size = in_place.end - in_place.start, mask = processor::address_mask();
  for (;; ++i) {
    const uint64_t above = above_return(sps[i], offsets, i);
    if (above - in_place.start >= size || (load_word(above - 8) & mask) - 1 != addresses[i]) return i;
  }
}

}  // namespace

bool FrameStore::is_intact(size_t index, uint64_t sp, StackReader& stack, RuleFinder& rules) const {
  if (const uint64_t own = plain_sps_[index]; own != 0) {
    return own > std::max(sp, kNeverIntact) &&
           holds_return_address(stack, above_return(own, return_offsets(), index), addresses_[index] + 1);
  }
  const Frame& frame = kept_[index];
  if (frame.sp <= sp || !holds_return_address(stack, frame.above_return(), frame.pc)) return false;
  const uint64_t fp_slot = frame.above_return() + static_cast<uint64_t>(frame.fp_slot);
  if ((frame.flags & Frame::kUsesFp) != 0 && frame.fp_slot != 0 && !holds(stack, fp_slot, frame.fp)) return false;
  if (frame.sp_slot != 0 && !holds(stack, fp_slot + static_cast<uint64_t>(frame.sp_slot), frame.sp)) return false;
  return rules.still_loaded(frame.module);
}

void FrameStore::verify_kept(uint64_t sp, StackReader& stack, RuleFinder& rules) {
  verified_ = joined_ = 0;
  if (!reusable_) return;
  const Range in_place = stack.mapped().contains(sp, 8) ? Range{sp + 8, stack.mapped().end} : Range{};
  // The leaf is never intact, so it ends both loops.
  size_t i = 0;
  for (;; ++i) {
    if (plain_sps_[i] != 0) i = skip_intact(i, plain_sps_, return_offsets(), addresses_, in_place);
    if (!is_intact(i, sp, stack, rules)) break;
  }
  verified_ = i;
}

bool FrameStore::join(const Frame& frame, size_t count) {
  while (next_kept_sp() < frame.sp) --verified_;
  if (verified_ == 0 || (frame.flags & Frame::kUnchecked) != 0) return false;
  const size_t index = verified_ - 1;
  if (kept_sp(index) != frame.sp || addresses_[index] != frame.address()) return false;
  const bool uses_fp = depends_on_fp(index);
  if (uses_fp && kept_[index].fp != frame.fp) return false;
  if (count + verified_ > max_frames_) {
    verified_ = 0;
    return false;
  }
  // The callee is new, and may keep this frame's registers in other slots.
  const bool is_plain = !uses_fp && frame.is_plain();
  plain_sps_[index] = is_plain ? frame.sp : 0;
  keep_return_offset(index, is_plain ? frame : Frame{});
  if (!is_plain) kept_[index] = frame;
  if (uses_fp) kept_[index].flags |= Frame::kUsesFp;
  joined_ = verified_;
  return true;
}

uint64_t FrameStore::sp_at(size_t index) const {
  return plain_sps_[index] > kNeverIntact ? plain_sps_[index] : kept_[index].sp;
}

size_t FrameStore::finish(size_t written, size_t count, bool reached_root) {
  const bool overflowed = written > max_frames_;
  reusable_ = reached_root && !overflowed;
  return overflowed ? keep_both_ends(written, count) : keep(count);
}

size_t FrameStore::keep(size_t count) {
  const size_t size = joined_ + count;
  size_t unchanged = joined_;
  while (unchanged < std::min(size, size_) && addresses_[unchanged] == fresh_[size - 1 - unchanged].address()) {
    ++unchanged;
  }

  // Without frame pointers, rbp holds anything and changes often. It is compared only where the result depends on it:
  // in a frame that uses it, and in that frame's callees down to the one that saves it.
  bool inherits_fp = joined_ > 0 && depends_on_fp(joined_ - 1) && kept_[joined_ - 1].fp_slot == 0;
  uint64_t *const sps = plain_sps_, *const addresses = addresses_;
  const Frame* frame = fresh_ + count;
  for (size_t i = joined_; i < size; ++i) {
    --frame;
    if (!inherits_fp && frame->is_plain()) [[likely]] {
      sps[i] = frame->sp;
      addresses[i] = frame->pc - 1;
      keep_return_offset(i, *frame);
      continue;
    }
    addresses[i] = frame->address();
    keep_return_offset(i, {});
    if ((frame->flags & Frame::kUnchecked) != 0) {
      sps[i] = kNeverIntact;
      kept_[i].sp = frame->sp;
      continue;
    }
    sps[i] = 0;
    kept_[i] = *frame;
    if (inherits_fp) kept_[i].flags |= Frame::kUsesFp;
    inherits_fp = frame->fp_slot == 0 && (inherits_fp || (frame->flags & Frame::kUsesFp) != 0);
  }
  size_ = size;
  return unchanged;
}

size_t FrameStore::keep_both_ends(size_t written, size_t count) {
  const size_t inner = inner_count(), ring = max_frames_ - inner;
  const size_t first_outer = written - ring + 1;  // One place goes to the marker.
  if (count <= first_outer) return keep(std::min(count, inner));

  size_t size = 0, unchanged = 0;
  const auto append = [&](uint64_t address, uint64_t sp) {
    if (unchanged == size && size < size_ && addresses_[size] == address) ++unchanged;
    plain_sps_[size] = kNeverIntact;
    kept_[size].sp = sp;
    addresses_[size++] = address;
  };
  for (size_t i = count; i-- > first_outer;) append(fresh(i).address(), fresh(i).sp);
  append(kOmittedFrames, fresh_[inner - 1].sp);
  for (size_t i = inner; i-- > 0;) append(fresh_[i].address(), fresh_[i].sp);
  size_ = size;
  return unchanged;
}

}  // namespace strobo::unwind
