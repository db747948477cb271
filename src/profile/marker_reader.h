// Reads markers and counters, and joins the spans that samples had open to the markers that ended them.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "format/codec.h"
#include "profile/event_stacks.h"

namespace strobo::profile {

class MarkerReader {
 public:
  MarkerReader(const Definitions& definitions, RecordingBuilder& builder);

  // Takes a Marker or a Counter record.
  void read(uint32_t process, const format::RawRecord& record);

  // For a sample: its entry in Recording::open_spans. The scopes of all calls come from one reader.
  uint32_t open_spans(uint32_t thread, uint64_t time, const Scopes& scopes);

  void finish();

 private:
  using SpanKey = std::tuple<uint64_t, uint32_t, uint32_t, format::MarkerRole>;
  static SpanKey key_of(const Marker& span) { return {span.start, span.thread, span.name, span.role}; }

  bool add(uint32_t process, const format::Marker& record);
  bool add(uint32_t process, const format::Counter& record);
  bool add_fields(format::Bytes data, Marker& marker);
  bool add_stack(format::Bytes stack, Marker& marker);
  void join_open_spans();

  RecordingBuilder& builder_;
  Recording& recording_;
  EventStacks stacks_;
  Budget memory_{kMaxMarkerBytes, "its markers and counters take over 1 GiB"};
  NumberMap<uint32_t> counters_;  // By process and name.

  std::map<std::pair<SpanKey, uint32_t>, uint32_t> links_;  // By span and outer link.
  std::vector<Marker> linked_spans_{Marker{}};              // For each link, as far as samples tell.
  std::pair<uint64_t, uint32_t> last_asked_;                // A version of scopes and a thread,
  uint32_t last_link_ = 0;                                  // and the answer.
};

}  // namespace strobo::profile
