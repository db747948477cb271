// SIGNAL-SAFE.
#include "platform/macos/macho.h"

#include <algorithm>
#include <string_view>

namespace strobo::platform {
namespace {

using Name = std::array<char, 16>;

struct Header {
  uint32_t magic, processor, variant, file_type, command_count, commands_size, flags, unused;
};

struct Command {
  uint32_t kind, size;
};

struct Segment {
  Command command;
  Name name;
  uint64_t address, size, file_offset, file_size;
  uint32_t most_rights, rights, section_count, flags;
};

struct Section {
  Name name, segment;
  uint64_t address, size;
  std::array<uint32_t, 8> unused;
};

static_assert(sizeof(Header) == 32 && sizeof(Segment) == 72 && sizeof(Section) == 80);

std::string_view text_of(const Name& name) { return {name.begin(), std::ranges::find(name, '\0')}; }

bool read_segment(const MachoBytes& bytes, uint32_t size, MachoImage& image) {
  Segment segment{};
  if (size < sizeof segment || !bytes.read(0, segment) ||
      segment.section_count > (size - sizeof segment) / sizeof(Section)) {
    return false;
  }
  image.is_restricted |= text_of(segment.name) == "__RESTRICT";
  if (text_of(segment.name) != "__TEXT" || image.text.size != 0) return true;
  image.text = {segment.address, segment.size};
  for (size_t index = 0; index < segment.section_count; ++index) {
    Section section{};
    if (!bytes.read(sizeof segment + index * sizeof section, section)) return false;
    const MachoImage::Extent extent{section.address - segment.address, section.size};
    if (extent.start > segment.size || extent.size > segment.size - extent.start) continue;
    if (text_of(section.name) == "__unwind_info") image.unwind_info = extent;
    if (text_of(section.name) == "__eh_frame") image.eh_frame = extent;
  }
  return true;
}

bool read_command(const MachoBytes& bytes, uint64_t at, const Command& command, MachoImage& image) {
  constexpr uint32_t kSegment = 0x19, kUuid = 0x1b, kSignature = 0x1d, kBuildVersion = 0x32;
  constexpr uint32_t kMacos = 1, kCatalyst = 6;
  const auto read_body = [&](auto& body) {
    return command.size >= sizeof command + sizeof body && bytes.read(at + sizeof command, body);
  };
  std::array<uint32_t, 2> words{};
  switch (command.kind) {
    case kSegment:
      return read_segment(bytes.from(at), command.size, image);
    case kUuid:
      image.uuid_at = at + sizeof command;
      return read_body(image.uuid);
    case kSignature:
      if (!read_body(words)) return false;
      image.signature = {words[0], words[1]};
      return true;
    case kBuildVersion:
      if (!read_body(words)) return false;
      image.is_for_macos = words[0] == kMacos || words[0] == kCatalyst;
      return true;
    default:
      return true;
  }
}

}  // namespace

std::optional<MachoImage> read_macho(const MachoBytes& bytes) {
  constexpr uint32_t kProgram = 2, kInSharedCache = 0x80000000, kVariantBits = 0xffffff, kArm64e = 2;
  constexpr uint32_t kLongestCommands = 1 << 20;
  Header header{};
  if (!bytes.read(0, header) || header.magic != MachoImage::kMagic || header.commands_size > kLongestCommands) {
    return std::nullopt;
  }
  MachoImage image{.processor = header.processor,
                   .is_arm64e = header.processor == MachoImage::kArm64 && (header.variant & kVariantBits) == kArm64e,
                   .is_program = header.file_type == kProgram,
                   .is_in_shared_cache = (header.flags & kInSharedCache) != 0};
  const uint64_t end = sizeof header + header.commands_size;
  Command command{};
  for (uint64_t at = sizeof header, index = 0; index < header.command_count; ++index, at += command.size) {
    if (!bytes.read(at, command) || command.size < sizeof command || command.size > end - at ||
        !read_command(bytes, at, command, image)) {
      return std::nullopt;
    }
  }
  return image.text.size >= end ? std::optional(image) : std::nullopt;
}

}  // namespace strobo::platform
