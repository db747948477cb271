// The sample record. Its time and stack are stored against the sample before it in the same chunk. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "format/bytes.h"

namespace strobo::format {

enum class ThreadState : uint8_t {
  kRunning = 0,   // Its duration is both CPU and wall time; that of the others is wall time only.
  kRunnable = 1,  // Waiting for a core, or throttled.
  kBlocked = 2,
};

// How the outer end of a stack came about.
enum class StackEnd : uint8_t {
  kWhole = 0,
  // Cut: the frames are true, and their callers are missing.
  kNoUnwindInfo = 1,
  kUnreadable = 2,
  kBadReturnAddress = 3,
  kUnknownRegister = 4,
  kTooDeep = 5,
  // No frames: time that was measured while no stack could be taken.
  kUnsampled = 16,  // No sample fell in it, or the sample was dropped.
  kStartUp = 17,    // In `exec`, the dynamic loader or `fork`, before sampling began.
  kDenied = 18,     // The system would not say where the thread waited.
  kBorrowed = 19,   // The thread was preempted: the stack is that of its running sample nearest in time.
  // A sample like any other, for which no walk was asked. It has the interrupted address alone, or no frames.
  kNotWalked = 20,
};

// A frame is an address inside an instruction: the interrupted one, or a caller's call. Values whose top byte is
// neither 0x00 nor 0xff are not addresses; that byte gives their kind.
enum class FrameKind : uint8_t { kAddress = 0, kOmitted = 1, kScript = 2 };

constexpr FrameKind frame_kind(uint64_t frame) {
  return frame >> 56 == 0xff ? FrameKind::kAddress : static_cast<FrameKind>(frame >> 56);
}

// Stands where the middle of a very deep stack was left out.
constexpr uint64_t kOmittedFrames = static_cast<uint64_t>(FrameKind::kOmitted) << 56;

struct Sample {
  uint32_t thread = 0;       // Thread::key.
  uint64_t time = 0;         // The end of the time that it stands for. Stored rounded up to a microsecond.
  uint64_t duration_ns = 0;  // Its weight.
  ThreadState state = ThreadState::kRunning;
  StackEnd end = StackEnd::kWhole;
  std::string_view wait;             // For a blocked thread: the system call, "page fault", or empty if unknown.
  std::span<const uint64_t> frames;  // Root first.
  size_t shared = 0;                 // So many of `frames` are known to equal those of the sample before.
  // What the thread had said of itself at the same instant.
  Bytes scopes;                      // Label, Tag and OpenSpan records, outermost first.
  std::string_view program_state;    // Such as "script"; empty if it has none.
  std::optional<uint64_t> delay_ns;  // For a thread with an event loop: how long a new event would have waited by now.
};

class SampleEncoder {
 public:
  // Call at the start of each chunk.
  void reset() { *this = {}; }

  size_t max_encoded_size(const Sample& sample) const;
  uint8_t* encode(uint8_t* out, const Sample& sample);

 private:
  size_t usable_shared(const Sample& sample) const { return sample.shared < depth_ ? sample.shared : depth_; }

  uint64_t time_us_ = 0;
  size_t depth_ = 0;
  Bytes scopes_;  // The last that were written out, where they lie in the chunk.
};

// Decodes only the times of one chunk's samples, in order.
class SampleTimes {
 public:
  uint64_t next(Bytes body);

 private:
  uint64_t time_us_ = 0;
};

// Decodes one chunk's samples, in order.
class SampleDecoder {
 public:
  // Stacks are built in `frames`; a deeper one is an error.
  explicit SampleDecoder(std::span<uint64_t> frames) : frames_(frames) {}

  // The result holds until the next call, and points into the chunk. After an error the rest of the chunk's
  // samples cannot be decoded.
  std::optional<Sample> decode(Bytes body);

 private:
  std::span<uint64_t> frames_;
  uint64_t time_us_ = 0;
  size_t depth_ = 0;
  Bytes scopes_;
};

}  // namespace strobo::format
