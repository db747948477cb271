// Where the stubs in an ELF file jump to, on x86-64 and arm64.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbols/object_file.h"

namespace strobo::symbols {

// The target of the jump that a function begins with, if it does.
std::optional<uint64_t> first_jump(const ObjectFile::CodeSection& section, uint64_t function, bool is_x86);

// The addresses that may be the slot of the PLT stub at `address`, the likeliest first.
std::vector<uint64_t> slots_near(const ObjectFile::CodeSection& section, uint64_t address, bool is_x86);

}  // namespace strobo::symbols
