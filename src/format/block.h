// The bytes around the records: the file's header and each block's. docs/format.md describes the layout.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "format/bytes.h"

namespace strobo::format {

constexpr std::string_view kFileMagic = "\x89STROBO\n";
constexpr uint32_t kFormatVersion = 1;
constexpr size_t kFileHeaderSize = 12;

constexpr std::string_view kBlockMagic = "\xb5\x42\x4c\x4b";
constexpr size_t kBlockHeaderSize = 24;
constexpr size_t kMaxBlockSize = 16 << 20;  // Before compression.

enum class Codec : uint8_t {
  kRaw = 0,
  kZstd = 1,
  kGap = 2,  // The stored bytes mean nothing and have no checksum. A ring file keeps its free space in these.
};

struct BlockHeader {
  Codec codec = Codec::kRaw;
  bool starts_segment = false;
  bool holds_names = false;  // Naming a file again replaces such blocks.
  uint16_t sequence = 0;     // In its segment, wrapping. A break shows that a whole block is missing.
  uint32_t stored_size = 0;
  uint32_t raw_size = 0;
  uint32_t checksum = 0;  // Of the stored bytes.
};

// The CRC-32 of zlib, which the library cannot link.
uint32_t checksum(Bytes bytes);

uint8_t* put_u32(uint8_t* out, uint32_t value);
uint32_t read_u32(Bytes bytes);

std::array<uint8_t, kFileHeaderSize> file_header(uint32_t version = kFormatVersion);

std::array<uint8_t, kBlockHeaderSize> encode_block_header(const BlockHeader& header);

// Nothing unless `bytes` begin with a whole header whose own checksum holds.
std::optional<BlockHeader> parse_block_header(Bytes bytes);

}  // namespace strobo::format
