#include "symbols/pdb_identity.h"

#include <fmt/core.h>

#include "symbols/bytes.h"

namespace strobo::symbols {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kPdbMagic = "Microsoft C/C++ MSF 7.00\r\n\x1a\x44S\0\0\0"sv;
constexpr size_t kGuidSize = 16;

struct Superblock {
  uint32_t block_size, free_map, block_count, directory_size, unused, directory_map;
};

// A PDB is a set of streams, each a list of blocks. A directory, itself in blocks, has their count, their sizes and
// then their lists.
class Streams {
 public:
  explicit Streams(std::string_view bytes) : bytes_(bytes), top_(value_at<Superblock>(bytes, kPdbMagic.size())) {}

  std::string_view start_of(uint32_t stream) const {
    if (top_.block_size == 0 || stream >= word(0)) return {};
    uint64_t list = 1 + uint64_t{word(0)};
    for (uint32_t i = 0; i < stream; ++i) list += (uint64_t{size_of(i)} + top_.block_size - 1) / top_.block_size;
    return block(word(list)).substr(0, size_of(stream));
  }

 private:
  std::string_view block(uint64_t index) const { return part_of(bytes_, index * top_.block_size, top_.block_size); }

  uint32_t word(uint64_t index) const {
    const uint64_t offset = 4 * index;
    if (offset >= top_.directory_size) return 0;
    const uint64_t map = uint64_t{top_.directory_map} * top_.block_size;
    return value_at<uint32_t>(block(value_at<uint32_t>(bytes_, map + offset / top_.block_size * 4)),
                              offset % top_.block_size);
  }

  uint32_t size_of(uint32_t stream) const { return word(1 + stream) == UINT32_MAX ? 0 : word(1 + stream); }

  std::string_view bytes_;
  Superblock top_;
};

}  // namespace

bool is_pdb(std::string_view bytes) { return bytes.starts_with(kPdbMagic); }

// The age beside the GUID goes up when a tool adds to the file. That of the debug stream stays the program's.
std::string pdb_identity(std::string_view bytes) {
  constexpr uint32_t kInfoStream = 1, kDebugStream = 3;
  constexpr size_t kAge = 8, kGuid = 12;
  if (!is_pdb(bytes)) return {};
  const Streams streams(bytes);
  const std::string_view guid = part_of(streams.start_of(kInfoStream), kGuid, kGuidSize);
  const std::string_view age = part_of(streams.start_of(kDebugStream), kAge, sizeof(uint32_t));
  return guid.empty() || age.empty() ? "" : std::string(guid).append(age);
}

std::string store_key(std::string_view identity) {
  std::string key = fmt::format("{:08X}{:04X}{:04X}", value_at<uint32_t>(identity, 0), value_at<uint16_t>(identity, 4),
                                value_at<uint16_t>(identity, 6));
  for (size_t i = 8; i < kGuidSize; ++i) key += fmt::format("{:02X}", value_at<uint8_t>(identity, i));
  return key + fmt::format("{:X}", value_at<uint32_t>(identity, kGuidSize));
}

}  // namespace strobo::symbols
