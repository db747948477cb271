// SIGNAL-SAFE.
#include "unwind/eh_frame.h"

#include <array>

#include "unwind/dwarf_cursor.h"
#include "unwind/prefetch.h"

namespace strobo::unwind {
namespace {

// Bounds the time that one look-up takes. The entries of the largest real functions have a few tens of KiB.
constexpr uint64_t kMaxEntrySize = 256 << 10;

// What follows an entry's length; empty if that is bad.
Range entry_body(ModuleReader& tables, uint64_t entry) {
  DwarfCursor cursor(tables, {entry, tables.range().end});
  uint64_t length = cursor.fixed<uint32_t>();
  if (length == UINT32_MAX) length = cursor.fixed<uint64_t>();
  return length <= kMaxEntrySize ? cursor.take(length) : Range{};
}

using Augmentation = std::array<uint8_t, 8>;

// These have no data. They say that return addresses are signed with the B key, and that the stack is tagged.
bool is_arm64_mark(uint8_t letter) { return kHasLink && (letter == 'B' || letter == 'G'); }

bool parse_augmentation_data(DwarfCursor data, const Augmentation& letters, Fde& fde) {
  for (const uint8_t letter : letters) {
    if (letter == 'R') {
      fde.pointer_encoding = data.byte();
    } else if (letter == 'S') {
      fde.signal_frame = true;
    } else if (letter == 'L') {
      data.byte();
    } else if (letter == 'P') {
      data.number(data.byte() & encoding::kFormatMask);
    } else if (letter != 'z' && !is_arm64_mark(letter)) {
      break;  // The end, or a letter whose data has a size that we do not know.
    }
  }
  return !data.failed();
}

bool parse_cie(ModuleReader& tables, uint64_t entry, Fde& fde, bool& augmented) {
  DwarfCursor cursor(tables, entry_body(tables, entry));
  if (cursor.fixed<uint32_t>() != 0) return false;
  const uint8_t version = cursor.byte();
  if (version != 1 && version != 3) return false;

  Augmentation letters{};
  for (uint8_t& letter : letters) {
    letter = cursor.byte();
    if (letter == 0) break;
  }
  augmented = letters[0] == 'z';
  if (letters.back() != 0 || (letters[0] != 0 && !augmented)) return false;

  fde.code_alignment = cursor.uleb();
  fde.data_alignment = cursor.sleb();
  fde.return_column = version == 1 ? cursor.byte() : cursor.uleb();
  fde.pointer_encoding = encoding::kNative;
  fde.signal_frame = false;
  if (augmented && !parse_augmentation_data({tables, cursor.take(cursor.uleb())}, letters, fde)) return false;
  fde.common_instructions = cursor.rest();
  return !cursor.failed();
}

}  // namespace

bool parse_fde(ModuleReader& tables, uint64_t entry, Fde& fde) {
  const Range body = entry_body(tables, entry);
  DwarfCursor cursor(tables, body);
  const auto cie_distance = cursor.fixed<uint32_t>();
  bool augmented = false;
  if (cie_distance == 0 || !parse_cie(tables, body.start - cie_distance, fde, augmented)) return false;
  fde.function.start = cursor.pointer(fde.pointer_encoding);
  fde.function.end = fde.function.start + cursor.number(fde.pointer_encoding & encoding::kFormatMask);
  if (augmented) cursor.take(cursor.uleb());
  fde.instructions = cursor.rest();
  return !cursor.failed();
}

Search find_fde(ModuleReader& tables, uint64_t eh_frame_hdr, uint64_t address, Fde& fde) {
  if (eh_frame_hdr == 0) return Search::kAbsent;
  struct Header {
    uint8_t version, eh_frame_encoding, count_encoding, index_encoding;
  } header{};
  if (!tables.read(eh_frame_hdr, header)) return Search::kUnreadable;
  // Every linker writes the index in this one way, or leaves it out.
  if (header.version != 1 || header.index_encoding != (encoding::kDataRelative | encoding::kS32)) {
    return Search::kAbsent;
  }

  struct IndexEntry {
    int32_t function, fde;
  } entry{};
  DwarfCursor cursor(tables, {eh_frame_hdr + sizeof header, tables.range().end});
  cursor.pointer(header.eh_frame_encoding, eh_frame_hdr);
  uint64_t count = cursor.pointer(header.count_encoding, eh_frame_hdr);
  if (count > UINT32_MAX) return Search::kUnreadable;
  uint64_t first = cursor.take(count * sizeof entry).start;
  if (cursor.failed()) return Search::kUnreadable;
  if (count == 0) return Search::kAbsent;

  const auto wanted = static_cast<int64_t>(address - eh_frame_hdr);
  while (count > 1) {
    const uint64_t half = count / 2, middle = first + half * sizeof entry;
    // The index of a large program is not in the processor's cache.
    prefetch(first + half / 2 * sizeof entry);
    prefetch(middle + half / 2 * sizeof entry);
    if (!tables.read(middle, entry)) return Search::kUnreadable;
    first = entry.function <= wanted ? middle : first;
    count -= half;
  }
  if (!tables.read(first, entry) || !parse_fde(tables, eh_frame_hdr + static_cast<uint64_t>(entry.fde), fde)) {
    return Search::kUnreadable;
  }
  return fde.function.contains(address) ? Search::kFound : Search::kAbsent;
}

}  // namespace strobo::unwind
