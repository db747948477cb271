// Reads the labels, tags and open spans of one sample after another.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "format/bytes.h"
#include "profile/recording_builder.h"

namespace strobo::profile {

struct PlacedLabel {
  uint32_t depth = 0;
  uint32_t label = 0;
  uint64_t address = 0;

  bool operator==(const PlacedLabel&) const = default;
};

struct Scopes {
  uint64_t version = 0;             // While it stays the same, so does the rest.
  std::vector<PlacedLabel> labels;  // By depth.
  uint32_t tags = 0;                // In Recording::tag_sets.
  std::vector<Marker> spans;        // Outermost first, with no thread and no end.
};

class ScopeReader {
 public:
  explicit ScopeReader(RecordingBuilder& builder) : builder_(builder) {}

  // The result holds until the next call. Bytes at the same place as the last are not read again.
  const Scopes& read(format::Bytes bytes);

  // Call before other bytes take that place.
  void forget() { bytes_ = {}; }

 private:
  bool add(const format::Label& record);
  bool add(const format::Tag& record);
  bool add(const format::OpenSpan& record);

  RecordingBuilder& builder_;
  format::Bytes bytes_;
  Scopes none_;
  Scopes scopes_;
  std::map<uint32_t, uint32_t> tags_;  // Values by key.
};

}  // namespace strobo::profile
