// Script functions, generated code, traced calls and allocations. The rules of records.h hold here too. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "format/records.h"
#include "format/sample.h"

namespace strobo::format {

// A frame of FrameKind::kScript.
struct ScriptFrame {
  static constexpr uint32_t kLastLine = (1 << 24) - 1, kLastFunction = (uint32_t{1} << 31) - 1;

  uint32_t function = 0;  // Function::key.
  uint32_t line = 0;
  bool inlined = false;

  static constexpr ScriptFrame of(uint64_t frame) {
    return {static_cast<uint32_t>(frame >> 24) & kLastFunction, static_cast<uint32_t>(frame) & kLastLine,
            (frame >> 55 & 1) != 0};
  }

  constexpr uint64_t packed() const {
    return static_cast<uint64_t>(FrameKind::kScript) << 56 | uint64_t{inlined} << 55 |
           uint64_t{function <= kLastFunction ? function : 0} << 24 | (line <= kLastLine ? line : 0);
  }
};

// A script's function. Only those that a stack has touched are recorded.
struct Function {
  static constexpr RecordKind kKind = RecordKind::kFunction;
  uint32_t key = 0;  // Unique in its process.
  std::string_view name;
  std::string_view file;
  uint32_t line = 0;  // Where it begins.
  auto fields() { return std::tie(key, name, file, line); }
};

// From a perf map or a jitdump file. It holds its addresses from `time` until later code overlaps it.
struct Code {
  static constexpr RecordKind kKind = RecordKind::kCode;
  uint64_t time = 0;
  uint64_t start = 0;
  uint64_t end = 0;
  std::string_view name;  // If empty, the code that was here has gone.
  std::string_view file;
  uint32_t line = 0;       // Where the function begins.
  std::string_view lines;  // Pairs of varints: an offset, and the line from there on.
  auto fields() { return std::tie(time, start, end, name, file, line, lines); }
};

// A stretch of one thread's trace, which needs no other to be read.
struct Calls {
  static constexpr RecordKind kKind = RecordKind::kCalls;
  enum Event : uint8_t { kExit = 0, kEnter = 1, kResume = 2, kNothing = 3 };
  static constexpr unsigned kEventBits = 2;

  uint64_t time = 0;  // Its end.
  uint32_t thread = 0;
  uint64_t start = 0;
  std::string_view open;  // The frames that are open at its start: zigzags, each against the one before.
  // For each event, a varint of the nanoseconds since the one before, above the Event. Unless the clock is kWall, a
  // varint of the CPU time follows. For kEnter and kResume, so does the frame, as in `open`.
  std::string_view events;
  auto fields() { return std::tie(time, thread, start, open, events); }
};

struct TraceState {
  static constexpr RecordKind kKind = RecordKind::kTraceState;
  uint64_t time = 0;
  uint64_t event_ps = 0;    // What one entry or exit was measured to cost, or 0.
  bool overflowed = false;  // The trace stopped for lack of room.
  auto fields() { return std::tie(time, event_ps, overflowed); }
};

enum class Heap : uint8_t { kNative = 0, kRuntime = 1 };

constexpr int64_t kMeanAllocationGap = 128 << 10;  // In bytes, between two that are sampled.

// One that was sampled.
struct Allocation {
  static constexpr RecordKind kKind = RecordKind::kAllocation;
  uint64_t time = 0;
  uint64_t id = 0;  // Unique in its process; 0 if its release could not be watched for.
  Heap heap = Heap::kNative;
  uint64_t bytes = 0;      // That it stands for.
  std::string_view stack;  // As in Marker.
  auto fields() { return std::tie(time, id, heap, bytes, stack); }
};

struct Release {
  static constexpr RecordKind kKind = RecordKind::kRelease;
  uint64_t time = 0;
  uint64_t id = 0;
  auto fields() { return std::tie(time, id); }
};

// Those that, like samples, tell of a moment and not of what others refer to. Each begins with its time.
constexpr bool is_event(RecordKind kind) {
  return kind == RecordKind::kMarker || kind == RecordKind::kCounter || kind == RecordKind::kCalls ||
         kind == RecordKind::kAllocation || kind == RecordKind::kRelease;
}

}  // namespace strobo::format
