// Mach-O for x86-64 and arm64. Its addresses are those that it was linked for.
#pragma once

#include <memory>
#include <vector>

#include "symbols/object_file.h"

namespace strobo::symbols {

// One for each processor of a universal file, and none for any other kind.
std::vector<std::shared_ptr<ObjectFile>> read_mach_o(const MappedFile& file);

// An image that the loader has put in this process, and that stays there. Null if it is not one.
std::shared_ptr<ObjectFile> read_loaded_mach_o(const void* header);

}  // namespace strobo::symbols
