// Whether dyld would load the agent into a program, by its file's content. SIGNAL-SAFE.
//
// A doubt counts as no: dyld ends a program that is told to load a library and cannot.
#pragma once

#include "platform/macos/macho.h"
#include "platform/program_file.h"

namespace strobo::platform {

// `processor` is the agent's. A file that is not Mach-O is kNotExecutable.
ProgramKind inspect_macho_file(const MachoBytes& file, uint32_t processor);

}  // namespace strobo::platform
