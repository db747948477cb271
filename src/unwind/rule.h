// What any kind of unwind table is reduced to, for one address. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <cstdint>

#include "unwind/address_space.h"
#include "unwind/processor.h"

namespace strobo::unwind {

// A function's addresses, packed in one word. Only the first 128 KiB of a larger one are held.
class Extent {
 public:
  Extent() = default;
  explicit Extent(Range range) {
    if (range.start >> (64 - kSizeBits) != 0 || range.end <= range.start) return;
    bits_ = range.start << kSizeBits | std::min(range.end - range.start, kMaxSize);
  }

  bool contains(uint64_t address) const { return address - start() < (bits_ & kMaxSize); }
  Range range() const { return {start(), start() + (bits_ & kMaxSize)}; }

 private:
  static constexpr unsigned kSizeBits = 17;
  static constexpr uint64_t kMaxSize = (uint64_t{1} << kSizeBits) - 1;

  uint64_t start() const { return bits_ >> kSizeBits; }

  uint64_t bits_ = 0;
};

// The canonical frame address (CFA) is the caller's stack pointer. The return address lies just below it on x86-64, and
// just below CFA + return_offset on arm64.
struct Rule {
  enum Kind : uint8_t {
    kNone,         // Nothing that can be trusted describes the address.
    kFromSp,       // CFA = sp + cfa_offset
    kFromFp,       // CFA = fp + cfa_offset
    kRealigned,    // CFA = [fp + cfa_offset], and the caller's fp = [fp]
    kComplex,      // The tables must be run on all the registers.
    kSignal,       // sp points to the kernel's record of the interrupted registers.
    kCloneReturn,  // The root in a new thread; kFromSp in its parent.
    kRoot,
    kUnreadable,
    kNotReturnAddress,
  };

  enum Flag : uint8_t {
    kProven = 1,       // Following the code to its return gives the same CFA.
    kOrdinary = 2,     // kFromSp or kFromFp, reading only from its base register up to the CFA, and with no doubts.
    kFpLost = 4,       // The caller's fp cannot be recovered.
    kNotCalled = 8,    // A return address that was planted, and so follows no call.
    kOnlyCallee = 16,  // The call is direct, and `callee` is not known to jump elsewhere.
    kReported = 32,    // For code that a runtime has reported, and may replace at any time.
    kMayBeStub = 64,   // x86-64: kFromFp, unless a return address is at the stack pointer.
    kRoughCfa = 64,    // arm64: the frame may reach above the CFA, as it may above a frame record.
    kInLink = 128,     // arm64: the return address is in x30.
  };

  int32_t cfa_offset = 0;
  int16_t fp_offset = 0;  // The caller's fp = [CFA + return_offset + fp_offset]; 0 if fp is unchanged.
  Kind kind = kNone;
  uint8_t flags = 0;
  Extent callee;        // For a return address, the function that was called, if that is known.
  uint32_t module = 0;  // The module's id, if it can be unloaded.
  union {
    int32_t return_offset = 0;  // arm64
    int32_t frame_size;         // x86-64: for kFromFp, CFA - sp; 0 until that is asked for, and -1 if it varies.
  };

  bool has(Flag flag) const { return (flags & flag) != 0; }
  Rule with(Flag flag) const {
    Rule rule = *this;
    rule.flags |= flag;
    return rule;
  }

  // These cost nothing on a processor to which they do not apply.
  int32_t own_return_offset() const { return kHasLink ? return_offset : 0; }
  bool is_in_link() const { return kHasLink && has(kInLink); }
  bool has_rough_cfa() const { return kHasLink && has(kRoughCfa); }
};

// The frame pointer points to the caller's, and the return address lies above that.
constexpr Rule kFramePointerRule{
    .cfa_offset = 16, .fp_offset = -16, .kind = Rule::kFromFp, .flags = kHasLink ? Rule::kRoughCfa : 0};

// A return address is described by the call before it, and must pass checks that an interrupted address need not.
enum class AddressKind : uint8_t { kInterrupted, kReturn };

}  // namespace strobo::unwind
