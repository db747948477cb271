// Names the code that unmodified runtimes generated, from their jitdump files or perf maps.
#pragma once

#include <string>

#include "profile/code_files.h"
#include "symbols/symbols.h"

namespace strobo::symbols {

// Blocks of Code records for the addresses that lie in no module, to be added to the recording; empty if there are
// none. Besides the usual places, it looks directly in Options::symbol_dirs.
std::string find_generated_code(const profile::Recording& recording, const profile::CodeFilesByPid& seen,
                                const Options& options);

}  // namespace strobo::symbols
