#pragma once

#include <memory>
#include <string_view>

#include "symbols/object_file.h"

namespace strobo::symbols {

inline bool is_elf(std::string_view bytes) { return bytes.starts_with("\177ELF\2\1"); }

// Null for anything but a 64-bit little-endian ELF file, and in a build without LLVM.
std::shared_ptr<ObjectFile> read_elf(const MappedFile& file);

}  // namespace strobo::symbols
