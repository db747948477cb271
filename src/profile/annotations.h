// What a program said about itself, as a Recording holds it. Names and other texts are ids in Recording::texts.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "format/annotations.h"

namespace strobo::profile {

constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

struct Label {
  uint32_t name = 0;
  uint32_t category = 0;
  uint32_t text = 0;
};

// Some of the functions inlined at one location. Labels that began among them cut them into slices, and where the cuts
// fall is known only once the addresses have names.
struct Slice {
  uint32_t host = 0;          // That location.
  uint32_t previous = kNone;  // The slice after which this one goes on.
  uint32_t until = kNone;     // The location at which the next label began, or kNone for all the rest.
};

struct Tag {
  uint32_t key = 0;
  uint32_t value = 0;
};

struct Field {
  uint32_t name = 0;
  uint32_t text = 0;
  uint64_t number = 0;  // As in format::Field.
  format::FieldType type = format::FieldType::kInteger;
};

struct Marker {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t id = 0;         // A frame's number, or a task's id in its process.
  uint64_t posted_at = 0;  // For a task's run, or 0 if unknown.
  uint32_t posted_by = kNone;
  uint32_t process = 0;
  uint32_t thread = kNone;  // kNone on a track.
  uint32_t track = 0;
  uint32_t name = 0;  // "frame" for every frame.
  uint32_t category = 0;
  uint32_t stack = 0;  // In Recording::stacks; the empty one if it has none.
  uint32_t first_field = 0;
  uint16_t field_count = 0;
  format::MarkerRole role = format::MarkerRole::kInstant;
  bool seen_open = false;   // Some samples name it among their open spans.
  bool unfinished = false;  // Only those samples tell of it, and `end` is the time of the last.

  uint64_t duration_ns() const { return end - start; }

  bool is_span() const {
    return role == format::MarkerRole::kSpan || role == format::MarkerRole::kFrame ||
           role == format::MarkerRole::kTaskRun;
  }
};

// One link in the list of spans that a sample was inside. Link 0 ends every list, and `outer` is always a lower one.
struct OpenSpan {
  uint32_t outer = 0;
  uint32_t marker = kNone;
};

struct Counter {
  struct Value {
    uint64_t time = 0;
    double value = 0;
  };

  uint32_t process = 0;
  uint32_t name = 0;
  std::vector<Value> values;  // By time. Never empty.
};

// How long a new event would have waited at the end of a sample.
struct Delay {
  uint32_t sample = 0;
  uint64_t ns = 0;
};

}  // namespace strobo::profile
