#include "format/block.h"

#include <algorithm>

namespace strobo::format {
namespace {

constexpr uint32_t kStartsSegment = 1;
constexpr uint32_t kHoldsNames = 2;
constexpr size_t kCheckedHeaderSize = kBlockHeaderSize - sizeof(uint32_t);

// Row n gives the effect of a byte that n more follow, so that eight are taken at once.
constexpr auto kCrcTable = [] {
  constexpr uint32_t kPolynomial = 0xedb88320;
  std::array<std::array<uint32_t, 256>, 8> table{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& row : table) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * kPolynomial;
      row[byte] = crc;
    }
  }
  return table;
}();

}  // namespace

uint8_t* put_u32(uint8_t* out, uint32_t value) {
  for (int shift = 0; shift < 32; shift += 8) *out++ = static_cast<uint8_t>(value >> shift);
  return out;
}

uint32_t checksum(Bytes bytes) {
  const auto& table = kCrcTable;
  uint32_t crc = ~uint32_t{0};
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    crc ^= read_u32(bytes);
    crc = table[7][crc & 0xff] ^ table[6][crc >> 8 & 0xff] ^ table[5][crc >> 16 & 0xff] ^ table[4][crc >> 24] ^
          table[3][bytes[4]] ^ table[2][bytes[5]] ^ table[1][bytes[6]] ^ table[0][bytes[7]];
  }
  for (const uint8_t byte : bytes) crc = crc >> 8 ^ table[0][(crc ^ byte) & 0xff];
  return ~crc;
}

uint32_t read_u32(Bytes bytes) {
  return bytes[0] | uint32_t{bytes[1]} << 8 | uint32_t{bytes[2]} << 16 | uint32_t{bytes[3]} << 24;
}

std::array<uint8_t, kFileHeaderSize> file_header(uint32_t version) {
  std::array<uint8_t, kFileHeaderSize> bytes{};
  put_u32(std::ranges::copy(kFileMagic, bytes.data()).out, version);
  return bytes;
}

std::array<uint8_t, kBlockHeaderSize> encode_block_header(const BlockHeader& header) {
  const uint32_t flags = (header.starts_segment ? kStartsSegment : 0) | (header.holds_names ? kHoldsNames : 0);
  std::array<uint8_t, kBlockHeaderSize> bytes{};
  uint8_t* out = std::ranges::copy(kBlockMagic, bytes.data()).out;
  out = put_u32(out, static_cast<uint32_t>(header.codec) | flags << 8 | uint32_t{header.sequence} << 16);
  for (const uint32_t number : {header.stored_size, header.raw_size, header.checksum}) out = put_u32(out, number);
  put_u32(out, checksum({bytes.data(), kCheckedHeaderSize}));
  return bytes;
}

std::optional<BlockHeader> parse_block_header(Bytes bytes) {
  if (bytes.size() < kBlockHeaderSize || text_of(bytes.first(kBlockMagic.size())) != kBlockMagic) return std::nullopt;
  if (checksum(bytes.first(kCheckedHeaderSize)) != read_u32(bytes.subspan(kCheckedHeaderSize))) return std::nullopt;
  const uint32_t packed = read_u32(bytes.subspan(4));
  return BlockHeader{.codec = static_cast<Codec>(packed & 0xff),
                     .starts_segment = (packed >> 8 & kStartsSegment) != 0,
                     .holds_names = (packed >> 8 & kHoldsNames) != 0,
                     .sequence = static_cast<uint16_t>(packed >> 16),
                     .stored_size = read_u32(bytes.subspan(8)),
                     .raw_size = read_u32(bytes.subspan(12)),
                     .checksum = read_u32(bytes.subspan(16))};
}

}  // namespace strobo::format
