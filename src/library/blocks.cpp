#include "library/blocks.h"

#include <algorithm>

namespace strobo::library {
namespace {

// What a file that is cut short loses at most.
constexpr size_t kUsualBlockSize = 64 << 10;

}  // namespace

BlockHeaderBytes header_of_block(format::Bytes chunks) {
  const auto size = static_cast<uint32_t>(chunks.size());
  return format::encode_block_header(
      {.starts_segment = true, .stored_size = size, .raw_size = size, .checksum = format::checksum(chunks)});
}

BlockHeaderBytes header_of_gap(uint64_t whole_size) {
  return format::encode_block_header(
      {.codec = format::Codec::kGap, .stored_size = static_cast<uint32_t>(whole_size - format::kBlockHeaderSize)});
}

void Blocks::add_chunk(uint32_t process, format::Bytes records) {
  if (records.empty()) return;
  if (chunks_from_ == 0 && bytes_.grow(format::kBlockHeaderSize) != nullptr) chunks_from_ = bytes_.size();
  std::array<uint8_t, kMaxChunkPrefix> prefix{};
  bytes_.append({prefix.data(), format::put_varint(format::put_varint(prefix.data(), process), records.size())});
  bytes_.append(records);
  if (bytes_.size() - chunks_from_ >= kUsualBlockSize) finish();
}

void Blocks::add_definitions(uint32_t process, format::Bytes records) {
  while (!records.empty()) {
    size_t size = 0;
    for (format::RecordReader reader(records); size < kUsualBlockSize;) {
      const std::optional<format::RawRecord> record = reader.next();
      size = record ? size + record->whole.size() : records.size();
      if (!record) break;
    }
    add_chunk(process, records.first(size));
    records = records.subspan(size);
  }
}

Array<uint8_t>& Blocks::finish() {
  if (chunks_from_ != 0) {
    std::ranges::copy(header_of_block(bytes_.span().subspan(chunks_from_)),
                      bytes_.begin() + chunks_from_ - format::kBlockHeaderSize);
  }
  chunks_from_ = 0;
  return bytes_;
}

}  // namespace strobo::library
