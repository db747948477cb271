// What a running program and its callers say to each other. docs/control.md describes the protocol.
//
// Programs of every release must be understood, so the rules of records.h hold here too.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include "format/codec.h"

namespace strobo::format::control {

constexpr uint8_t kVersion = 1;
constexpr size_t kHeaderSize = 12;
constexpr size_t kLongestRecord = 4096;

enum class Action : uint8_t {
  kNone = 0,      // In the reply to what was not understood, or came from another user.
  kStatus = 1,    // Gives a Status.
  kFeatures = 2,  // Gives a Features.
  // These five are about the profiler that stays in the program.
  kStart = 3,
  kStop = 4,
  kPause = 5,
  kResume = 6,
  kSave = 7,  // Gives a recording.
  // A stream is a profiler of the connection's own. The payloads of its replies, in a row, are a recording.
  kStream = 8,
  kRead = 9,
  kEnd = 10,
  kLeaving = 11,     // Never asked for: the process is about to end, or to try `exec`.
  kOpenModule = 12,  // Gives a descriptor that reads the file of the module at an address.
};

struct Request {
  static constexpr RecordKind kKind{1};
  Action action = Action::kNone;
  Mode mode = Mode::kWall;
  TraceClock clock = TraceClock::kWall;
  uint64_t interval_ns = 0;   // 0 for the default.
  uint64_t buffer_bytes = 0;  // The same. For a stream it is the room of a trace, and 0 has no limit.
  std::string_view threads;
  std::string_view features;
  uint64_t last_ns = 0;  // For kSave; 0 for all.
  uint64_t address = 0;
  auto fields() {
    return std::tie(action, mode, clock, interval_ns, buffer_bytes, threads, features, last_ns, address);
  }
};

struct Reply {
  static constexpr RecordKind kKind{2};
  Action action = Action::kNone;
  uint32_t status = 0;  // A strobo_status.
  std::string_view message;
  auto fields() { return std::tie(action, status, message); }
};

struct Status {
  static constexpr RecordKind kKind{3};
  uint32_t pid = 0;
  uint64_t pid_space = 0;      // Pids mean the same within one.
  std::string_view ancestors;  // Their pids as varints, the parent's first.
  std::string_view release;
  std::string_view command;  // As Session::command.
  uint32_t streams = 0;
  uint32_t phase = 0;  // A strobo_phase.
  bool has_recording = false;
  // Of that recording.
  Mode mode = Mode::kWall;
  TraceClock clock = TraceClock::kWall;
  uint64_t interval_ns = 0;
  uint64_t buffer_bytes = 0;
  std::string_view threads;
  std::string_view features;
  uint64_t held_ns = 0;  // How far back it reaches.
  bool is_full = false;  // The ring has wrapped, or the trace has stopped.
  auto fields() {
    return std::tie(pid, pid_space, ancestors, release, command, streams, phase, has_recording, mode, clock,
                    interval_ns, buffer_bytes, threads, features, held_ns, is_full);
  }
};

// Names between commas.
struct Features {
  static constexpr RecordKind kKind{4};
  std::string_view abilities;  // Such as "sampling".
  std::string_view features;   // Strobo's, for Request::features.
  std::string_view own_features;
  auto fields() { return std::tie(abilities, features, own_features); }
};

// A message is this header, one record, and a payload.
std::array<uint8_t, kHeaderSize> encode_header(uint32_t record_size, uint32_t payload_size);

struct Message {
  enum class Fault : uint8_t { kNone, kIncomplete, kNotOurs, kOtherVersion, kTooLarge };
  Fault fault = Fault::kNone;
  size_t size = kHeaderSize;  // Also of one that is incomplete, as far as that is known.
  Bytes record, payload;
};

// The first in `input`. A fault shows as soon as its bytes have come.
Message read_message(Bytes input, size_t longest_payload);

template <typename Record>
std::optional<Record> decode_whole(Bytes record) {
  const std::optional<RawRecord> raw = RecordReader(record).next();
  const bool is_it = raw && raw->kind == Record::kKind && raw->whole.size() == record.size();
  return is_it ? decode<Record>(raw->body) : std::nullopt;
}

}  // namespace strobo::format::control
