// The bytes around the records: the file's header and each block's. docs/format.md describes the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace strobo::profile {

constexpr std::string_view kFileMagic = "\x89STROBO\n";
constexpr uint32_t kFormatVersion = 1;
constexpr size_t kFileHeaderSize = 12;

constexpr std::string_view kBlockMagic = "\xb5\x42\x4c\x4b";
constexpr size_t kBlockHeaderSize = 24;
constexpr size_t kMaxBlockSize = 16 << 20;  // Before compression.
constexpr int kMaxWindowLog = 23;

enum class Codec : uint8_t { kRaw = 0, kZstd = 1 };

struct BlockHeader {
  Codec codec = Codec::kRaw;
  bool starts_segment = false;
  bool holds_names = false;  // Naming a file again replaces such blocks.
  uint16_t sequence = 0;     // In its segment, wrapping. A gap shows that a whole block is missing.
  uint32_t stored_size = 0;
  uint32_t raw_size = 0;
  uint32_t checksum = 0;  // Of the stored bytes.
};

uint32_t checksum(std::string_view bytes);
void append_u32(std::string& out, uint32_t value);
uint32_t read_u32(std::string_view bytes);

// Appends a header and `stored`. The header's `stored_size` and `checksum` are filled in here.
void append_block(std::string& out, const BlockHeader& header, std::string_view stored);

// Nothing unless `bytes` begin with a whole header whose own checksum holds.
std::optional<BlockHeader> parse_block_header(std::string_view bytes);

}  // namespace strobo::profile
