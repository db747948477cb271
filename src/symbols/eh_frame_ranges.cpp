// Only the entries' headers are read. LLVM's parser also decodes every rule, which takes thirty times as long.
#include "symbols/eh_frame_ranges.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/DebugInfo/DWARF/DWARFDataExtractor.h>

#include <map>

namespace strobo::symbols {
namespace {

// How the functions of a common entry give their addresses. `offset` is that of its version.
uint8_t address_encoding(const llvm::DWARFDataExtractor& data, uint64_t offset) {
  const uint8_t version = data.getU8(&offset);
  const llvm::StringRef augmentation = data.getCStrRef(&offset);
  if (!augmentation.starts_with("z")) return llvm::dwarf::DW_EH_PE_absptr;
  if (version >= 4) offset += 2;  // The sizes of an address and a segment.
  data.getULEB128(&offset);       // The factors for code and data.
  data.getSLEB128(&offset);
  version == 1 ? data.getU8(&offset) : data.getULEB128(&offset);  // The return address's register.
  data.getULEB128(&offset);                                       // The size of what follows.
  for (const char letter : augmentation) {
    if (letter == 'R') return data.getU8(&offset);
    if (letter == 'L') data.getU8(&offset);
    if (letter == 'P') {
      const uint8_t encoding = data.getU8(&offset);
      data.getEncodedPointer(&offset, encoding, 0);
    }
  }
  return llvm::dwarf::DW_EH_PE_absptr;
}

}  // namespace

std::vector<AddressRange> ranges_in_eh_frame(std::string_view section, uint64_t address) {
  constexpr uint8_t kFormatBits = 0x0f;
  const llvm::DWARFDataExtractor data(llvm::StringRef(section), true, sizeof(uint64_t));
  std::map<uint64_t, uint8_t> encodings;  // By the common entry's offset.
  std::vector<AddressRange> ranges;
  for (uint64_t entry = 0, next = 0;; entry = next) {
    uint64_t offset = entry;
    const uint64_t length = data.getInitialLength(&offset).first;
    if (length == 0 || !data.isValidOffsetForDataOfSize(offset, length)) return ranges;
    next = offset + length;
    const uint64_t link_offset = offset;
    const uint32_t link = data.getU32(&offset);
    if (link == 0) {
      // Cut off at its end, or a text without one would be searched again by every entry.
      encodings[entry] = address_encoding(llvm::DWARFDataExtractor(data, next), offset);
      continue;
    }
    const auto common = encodings.find(link_offset - link);
    if (common == encodings.end()) return ranges;
    const std::optional<uint64_t> start = data.getEncodedPointer(&offset, common->second, address + offset);
    const std::optional<uint64_t> size = data.getEncodedPointer(&offset, common->second & kFormatBits, 0);
    if (start && size && *size != 0) ranges.push_back({*start, *start + *size});
  }
}

}  // namespace strobo::symbols
