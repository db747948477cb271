// The first pass over a file: every record but samples and other events, which cannot be placed until all
// modules and horizons are known.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/block_reader.h"
#include "profile/module_map.h"
#include "profile/recording_builder.h"
#include "profile/scripts.h"

namespace strobo::profile {

struct Definitions {
  std::vector<ModuleMap> modules;  // For each process.
  Scripts scripts;
  uint64_t horizon = 0;  // Of all processes. Each also has it in its own.
  uint64_t sample_count = 0;
  uint64_t stack_bytes = 0;  // Of samples, markers, calls and allocations.
};

Definitions read_definitions(const BlockReader& blocks, RecordingBuilder& builder);

}  // namespace strobo::profile
