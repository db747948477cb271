// Packs chunks into the compressed blocks of a recording file. docs/format.md describes the layout.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "format/block.h"
#include "format/codec.h"

namespace strobo::profile {

// The bytes with which every recording begins.
std::string recording_header();

// Appends a header and `stored`. The header's `stored_size` and `checksum` are filled in here.
void append_block(std::string& out, format::BlockHeader header, std::string_view stored);

template <typename Record>
void append_record(std::vector<uint8_t>& records, const Record& record) {
  const size_t size = records.size();
  records.resize(size + format::max_encoded_size(record));
  records.resize(format::encode(records.data() + size, record) - records.data());
}

// The blocks of one segment are compressed against each other. A segment needs nothing that came before it, so
// segments can be dropped from the front of a file, or appended to it.
class BlockEncoder {
 public:
  enum class Content : uint8_t { kRecords, kNames };

  explicit BlockEncoder(Content content = Content::kRecords);
  ~BlockEncoder();

  // Throws if the chunk alone is larger than a block may be (16 MiB).
  void add_chunk(uint32_t process, format::Bytes records);

  // Whole blocks for the chunks added since the last call; empty if there were none.
  std::string take_blocks();

  // The next block starts a segment, as the first one does. Call it only after take_blocks().
  void start_segment();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strobo::profile
