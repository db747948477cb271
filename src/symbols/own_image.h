#pragma once

#include <memory>

#include "profile/recording.h"
#include "symbols/object_file.h"

namespace strobo::symbols {

// Some of the system's code is in no file. This gives this process's copy of what may be that binary, or null.
std::shared_ptr<ObjectFile> own_image(const profile::Binary& binary);

}  // namespace strobo::symbols
