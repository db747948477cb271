// ELF's compressed sections. One that is damaged expands to nothing.
#pragma once

#include <memory>
#include <string_view>

namespace strobo::symbols {

struct ExpandedSection {
  std::string_view bytes() const { return {data.get(), size}; }

  std::unique_ptr<char[]> data;  // NOLINT(*-avoid-c-arrays): a container would first fill it with zeros.
  size_t size = 0;
};

// For SHF_COMPRESSED, with zlib or zstd.
ExpandedSection expand_section(std::string_view stored);

// For ".zdebug" sections.
ExpandedSection expand_gnu_section(std::string_view stored);

}  // namespace strobo::symbols
