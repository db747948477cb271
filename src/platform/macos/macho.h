// Reads the load commands of a 64-bit Mach-O image, from memory or a file. It needs none of Apple's headers, so it is
// tested on every system. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace strobo::platform {

struct MachoBytes {
  // All of it, or it fails.
  bool (*copy)(uint64_t source, uint64_t position, void* out, size_t size);
  uint64_t source;
  uint64_t start;

  MachoBytes from(uint64_t offset) const { return {copy, source, start + offset}; }

  template <typename Value>
  bool read(uint64_t offset, Value& value) const {
    return copy(source, start + offset, &value, sizeof value);
  }
};

struct MachoImage {
  static constexpr uint32_t kMagic = 0xfeedfacf;
  static constexpr uint32_t kAmd64 = 0x01000007, kArm64 = 0x0100000c;

  struct Extent {
    uint64_t start = 0, size = 0;
  };

  uint32_t processor = 0;
  bool is_arm64e = false;
  bool is_program = false;
  bool is_in_shared_cache = false;
  bool is_for_macos = true;    // Not for a simulator.
  bool is_restricted = false;  // It has a __RESTRICT segment.

  Extent text;                   // At the address that it was linked for. It begins with the header.
  Extent unwind_info, eh_frame;  // From the header, and inside `text`; or empty.
  Extent signature;              // From the header, in the file.
  uint64_t uuid_at = 0;          // From the header; 0 if it has none.
  std::array<char, 16> uuid{};
};

// Nothing if it is something else, or is malformed.
std::optional<MachoImage> read_macho(const MachoBytes& bytes);

}  // namespace strobo::platform
