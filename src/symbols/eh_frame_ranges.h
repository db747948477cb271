#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "symbols/object_file.h"

namespace strobo::symbols {

// The code that each entry of an .eh_frame section at `address` covers, as far as the section is well formed.
std::vector<AddressRange> ranges_in_eh_frame(std::string_view section, uint64_t address);

}  // namespace strobo::symbols
