// SIGNAL-SAFE.
#include "platform/macos/protection.h"

#include <algorithm>
#include <string_view>

namespace strobo::platform {
namespace {

// A universal file's list of slices, and all of a signature, are big-endian.
struct Word {
  uint32_t raw;
  uint32_t value() const { return __builtin_bswap32(raw); }
};
using WordPair = std::array<Word, 2>;

struct Signature {
  uint32_t flags = 0;
  bool is_apples = false;
  bool is_sandboxed = false, allows_variables = false, allows_libraries = false;
};

// In a property list.
bool grants(std::string_view entitlements, std::string_view key) {
  const size_t at = entitlements.find(key);
  if (at == std::string_view::npos) return false;
  entitlements.remove_prefix(at + key.size());
  entitlements.remove_prefix(std::min(entitlements.find('<'), entitlements.size()));
  return entitlements.starts_with("<true");
}

bool read_entitlements(const MachoBytes& blob, size_t size, Signature& signature) {
  std::array<char, 8 << 10> room;
  if (size > room.size() || !blob.copy(blob.source, blob.start, room.data(), size)) return false;
  const std::string_view text(room.data(), size);
  signature.is_sandboxed = grants(text, ">com.apple.security.app-sandbox</key>");
  signature.allows_variables = grants(text, ">com.apple.security.cs.allow-dyld-environment-variables</key>");
  signature.allows_libraries = grants(text, ">com.apple.security.cs.disable-library-validation</key>");
  return true;
}

bool read_signature(const MachoBytes& bytes, Signature& signature) {
  constexpr uint32_t kWhole = 0xfade0cc0, kDirectory = 0xfade0c02, kEntitlements = 0xfade7171, kMostBlobs = 64;
  constexpr uint64_t kFlagsInDirectory = 12, kPlatformInDirectory = 38;
  std::array<Word, 3> head{};  // Its magic, its size, and how many blobs it has.
  if (!bytes.read(0, head) || head[0].value() != kWhole || head[2].value() > kMostBlobs) return false;
  for (size_t index = 0; index < head[2].value(); ++index) {
    WordPair slot_and_offset{}, magic_and_size{};
    if (!bytes.read(sizeof head + index * sizeof slot_and_offset, slot_and_offset)) return false;
    const MachoBytes blob = bytes.from(slot_and_offset[1].value());
    if (!blob.read(0, magic_and_size)) return false;
    if (magic_and_size[0].value() == kDirectory) {
      Word flags{};
      uint8_t platform = 0;
      if (!blob.read(kFlagsInDirectory, flags) || !blob.read(kPlatformInDirectory, platform)) return false;
      signature.flags |= flags.value();
      signature.is_apples |= platform != 0;
    } else if (magic_and_size[0].value() == kEntitlements &&
               !read_entitlements(blob, magic_and_size[1].value(), signature)) {
      return false;
    }
  }
  return true;
}

ProgramKind inspect_slice(const MachoBytes& slice, uint32_t processor) {
  constexpr uint32_t kRestrict = 0x800, kValidatesLibraries = 0x2000, kHardenedRuntime = 0x10000;
  const std::optional<MachoImage> image = read_macho(slice);
  if (!image || !image->is_program) return ProgramKind::kNotExecutable;
  Signature signature;
  const bool is_understood =
      image->signature.size == 0 || read_signature(slice.from(image->signature.start), signature);
  if (signature.is_apples) return ProgramKind::kSystems;
  if (image->processor != processor || image->is_arm64e || !image->is_for_macos) return ProgramKind::kForeign;
  const bool is_hardened = (signature.flags & kHardenedRuntime) != 0;
  const bool ignores_variables =
      image->is_restricted || (signature.flags & kRestrict) != 0 || (is_hardened && !signature.allows_variables);
  const bool refuses_libraries = (signature.flags & kValidatesLibraries) != 0 || signature.is_sandboxed ||
                                 (is_hardened && !signature.allows_libraries);
  return !is_understood || ignores_variables || refuses_libraries ? ProgramKind::kHardened : ProgramKind::kLoadsAgent;
}

}  // namespace

// The kernel prefers a slice for the parent's processor, but which of several is its own affair.
ProgramKind inspect_macho_file(const MachoBytes& file, uint32_t processor) {
  constexpr uint32_t kUniversal = 0xcafebabe, kMostSlices = 32;
  struct Slice {
    Word processor, variant, offset, size, alignment;
  };
  WordPair magic_and_count{};
  if (!file.read(0, magic_and_count) || magic_and_count[0].value() != kUniversal) return inspect_slice(file, processor);
  if (magic_and_count[1].value() > kMostSlices) return ProgramKind::kNotExecutable;
  ProgramKind kind = ProgramKind::kForeign;
  for (size_t index = 0; index < magic_and_count[1].value(); ++index) {
    Slice slice{};
    if (!file.read(sizeof magic_and_count + index * sizeof slice, slice)) return ProgramKind::kNotExecutable;
    if (slice.processor.value() != processor) continue;
    kind = inspect_slice(file.from(slice.offset.value()), processor);
    if (kind != ProgramKind::kLoadsAgent) break;
  }
  return kind;
}

}  // namespace strobo::platform
