// How a program's file and a script's interpreter are found. SIGNAL-SAFE.
#pragma once

#include <sys/stat.h>

#include <array>

#include "platform/program_file.h"

namespace strobo::platform {

// Each system has its own. kLoadsAgent only means that the file may be run.
ProgramKind check_access(const char* path, struct stat& status);

// As much of a script as the kernel looks at, and a zero.
using Head = std::array<char, 257>;

// For one that begins with "#!". The result points into it.
const char* interpreter_of(Head& script);

}  // namespace strobo::platform
