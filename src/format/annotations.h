// What a program says about itself. The rules of records.h hold here too. SIGNAL-SAFE.
//
// Texts are written where they are used, so a chunk needs no table and nothing outlasts the samples.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "format/records.h"

namespace strobo::format {

enum class MarkerRole : uint8_t {
  kInstant = 0,
  kSpan = 1,
  kFrame = 2,     // `id` is the frame's number.
  kTaskPost = 3,  // An instant. `id` is the task's, and unique in its process.
  kTaskRun = 4,
};

struct Marker {
  static constexpr RecordKind kKind = RecordKind::kMarker;
  uint64_t time = 0;  // Its end.
  uint32_t thread = 0;
  MarkerRole role = MarkerRole::kInstant;
  uint64_t duration_ns = 0;
  std::string_view name;
  std::string_view category;
  std::string_view data;   // Field records.
  std::string_view stack;  // One Sample record, stored against nothing. It has its own thread and time, and no weight.
  std::string_view track;  // If not empty, the marker belongs to this track and to no thread, and `thread` is 0.
  uint64_t id = 0;
  uint64_t posted_at = 0;  // For kTaskRun, as is the next. They are here too since a ring may have dropped the post.
  uint32_t posted_by = 0;
  auto fields() {
    return std::tie(time, thread, role, duration_ns, name, category, data, stack, track, id, posted_at, posted_by);
  }
};

// The first fields of a Marker, for one that has no others. It is shorter, and quicker to write.
struct BriefMarker {
  static constexpr RecordKind kKind = RecordKind::kMarker;
  uint64_t time = 0;
  uint32_t thread = 0;
  MarkerRole role = MarkerRole::kInstant;
  uint64_t duration_ns = 0;
  std::string_view name;
  auto fields() { return std::tie(time, thread, role, duration_ns, name); }
};

enum class FieldType : uint8_t {
  kInteger = 0,  // `number` is a zigzag.
  kReal = 1,     // `number` holds the bits of a double.
  kText = 2,
  kFlag = 3,
  kDuration = 4,  // A zigzag, of nanoseconds.
  kBytes = 5,     // A zigzag.
};

struct Field {
  static constexpr RecordKind kKind = RecordKind::kField;
  std::string_view name;
  FieldType type = FieldType::kInteger;
  uint64_t number = 0;
  std::string_view text;
  auto fields() { return std::tie(name, type, number, text); }
};

// A counter belongs to its process, and has this value until its next record.
struct Counter {
  static constexpr RecordKind kKind = RecordKind::kCounter;
  uint64_t time = 0;
  std::string_view name;
  uint64_t value = 0;  // The bits of a double.
  auto fields() { return std::tie(time, name, value); }
};

// The rest stand in Sample::scopes.

// A frame of the program's own making.
struct Label {
  static constexpr RecordKind kKind = RecordKind::kLabel;
  uint32_t depth = 0;    // It follows so many of the sample's frames. Never less than that of the label before.
  uint64_t address = 0;  // Where it began, or 0. This places it among the functions inlined in the frame before it.
  std::string_view name;
  std::string_view category;
  std::string_view text;
  auto fields() { return std::tie(depth, address, name, category, text); }
};

// Of two with one key, the later holds.
struct Tag {
  static constexpr RecordKind kKind = RecordKind::kTag;
  std::string_view key;
  std::string_view value;
  auto fields() { return std::tie(key, value); }
};

// A span, frame or task that had begun. If it ended in time, a Marker has the same thread, role, name and start.
struct OpenSpan {
  static constexpr RecordKind kKind = RecordKind::kOpenSpan;
  MarkerRole role = MarkerRole::kSpan;
  uint64_t start = 0;
  uint64_t id = 0;
  std::string_view name;
  auto fields() { return std::tie(role, start, id, name); }
};

}  // namespace strobo::format
