// Expanding is most of the time that naming takes with a distribution's debug files, and libdeflate needs less than
// half as long as zlib.
#include "symbols/compressed_sections.h"

#include <libdeflate.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Support/Endian.h>
#include <zstd.h>

#include <cstring>
#include <new>

namespace strobo::symbols {
namespace {

ExpandedSection expand(uint32_t method, std::string_view stream, uint64_t size) {
  // Beyond this, a section's stated size is taken for damage.
  constexpr uint64_t kMaxSectionSize = uint64_t{16} << 30;
  if (size > kMaxSectionSize) return {};
  ExpandedSection section{.size = size};
  section.data.reset(new (std::nothrow) char[size]);
  if (!section.data) return {};
  bool is_whole = false;
  if (method == llvm::ELF::ELFCOMPRESS_ZSTD) {
    is_whole = ZSTD_decompress(section.data.get(), size, stream.data(), stream.size()) == size;
  } else if (method == llvm::ELF::ELFCOMPRESS_ZLIB) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    is_whole = state && libdeflate_zlib_decompress(state.get(), stream.data(), stream.size(), section.data.get(), size,
                                                   nullptr) == LIBDEFLATE_SUCCESS;
  }
  return is_whole ? std::move(section) : ExpandedSection{};
}

}  // namespace

ExpandedSection expand_section(std::string_view stored) {
  llvm::ELF::Elf64_Chdr header{};
  if (stored.size() < sizeof header) return {};
  std::memcpy(&header, stored.data(), sizeof header);
  return expand(header.ch_type, stored.substr(sizeof header), header.ch_size);
}

// "ZLIB", the size in eight bytes with the highest first, and a zlib stream.
ExpandedSection expand_gnu_section(std::string_view stored) {
  constexpr size_t kHeaderSize = 12;
  if (stored.size() < kHeaderSize || !stored.starts_with("ZLIB")) return {};
  return expand(llvm::ELF::ELFCOMPRESS_ZLIB, stored.substr(kHeaderSize), llvm::support::endian::read64be(&stored[4]));
}

}  // namespace strobo::symbols
