#include "profile/file_layout.h"

#include <zlib.h>

namespace strobo::profile {
namespace {

constexpr uint32_t kStartsSegment = 1;
constexpr uint32_t kHoldsNames = 2;
constexpr size_t kCheckedHeaderSize = kBlockHeaderSize - sizeof(uint32_t);

}  // namespace

uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void append_u32(std::string& out, uint32_t value) {
  for (int shift = 0; shift < 32; shift += 8) out.push_back(static_cast<char>(value >> shift));
}

uint32_t read_u32(std::string_view bytes) {
  uint32_t value = 0;
  for (size_t i = 0; i < sizeof value; ++i) value |= uint32_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  return value;
}

void append_block(std::string& out, const BlockHeader& header, std::string_view stored) {
  const size_t start = out.size();
  const uint32_t flags = (header.starts_segment ? kStartsSegment : 0) | (header.holds_names ? kHoldsNames : 0);
  out += kBlockMagic;
  append_u32(out, static_cast<uint32_t>(header.codec) | flags << 8 | uint32_t{header.sequence} << 16);
  append_u32(out, stored.size());
  append_u32(out, header.raw_size);
  append_u32(out, checksum(stored));
  append_u32(out, checksum(std::string_view(out).substr(start)));
  out += stored;
}

std::optional<BlockHeader> parse_block_header(std::string_view bytes) {
  if (bytes.size() < kBlockHeaderSize || !bytes.starts_with(kBlockMagic)) return std::nullopt;
  if (checksum(bytes.substr(0, kCheckedHeaderSize)) != read_u32(bytes.substr(kCheckedHeaderSize))) return std::nullopt;
  const uint32_t packed = read_u32(bytes.substr(4));
  return BlockHeader{.codec = static_cast<Codec>(packed & 0xff),
                     .starts_segment = (packed >> 8 & kStartsSegment) != 0,
                     .holds_names = (packed >> 8 & kHoldsNames) != 0,
                     .sequence = static_cast<uint16_t>(packed >> 16),
                     .stored_size = read_u32(bytes.substr(8)),
                     .raw_size = read_u32(bytes.substr(12)),
                     .checksum = read_u32(bytes.substr(16))};
}

}  // namespace strobo::profile
