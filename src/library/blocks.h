// Builds the blocks of a recording in memory. They are raw, and each stands alone.
#pragma once

#include <array>
#include <cstdint>

#include "format/block.h"
#include "format/codec.h"
#include "library/heap.h"

namespace strobo::library {

using BlockHeaderBytes = std::array<uint8_t, format::kBlockHeaderSize>;
BlockHeaderBytes header_of_block(format::Bytes chunks);
BlockHeaderBytes header_of_gap(uint64_t whole_size);

constexpr size_t kMaxChunkPrefix = 2 * format::kMaxVarintSize;

// Calls take(process, records) for each chunk. False if they are malformed.
template <typename Take>
bool for_each_chunk(format::Bytes chunks, Take take) {
  format::ByteReader in(chunks);
  while (!in.at_end()) {
    const uint64_t process = in.varint();
    const format::Bytes records = in.bytes();
    if (!in.failed()) take(static_cast<uint32_t>(process), records);
  }
  return !in.failed();
}

template <typename Record>
void append_record(Array<uint8_t>& records, const Record& record) {
  if (uint8_t* room = records.grow(format::max_encoded_size(record))) {
    records.shrink_to(format::encode(room, record) - records.begin());
  }
}

class Blocks {
 public:
  void add_file_header() { bytes_.append(format::file_header()); }

  void add_chunk(uint32_t process, format::Bytes records);

  // For any number of records, none of which is a sample.
  void add_definitions(uint32_t process, format::Bytes records);

  template <typename Record>
  void add_record(uint32_t process, const Record& record) {
    Array<uint8_t> records;
    append_record(records, record);
    failed_ |= records.failed();
    add_chunk(process, records.span());
  }

  size_t size() const { return bytes_.size(); }
  bool failed() const { return failed_ || bytes_.failed(); }

  // Ends the last block.
  Array<uint8_t>& finish();

 private:
  Array<uint8_t> bytes_;
  size_t chunks_from_ = 0;  // In the block that is open; 0 if none is.
  bool failed_ = false;
};

}  // namespace strobo::library
