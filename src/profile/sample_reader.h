// The second pass over a file: samples into columns, their stacks into the tree, and markers and counters.
#pragma once

#include "profile/block_reader.h"
#include "profile/definition_reader.h"
#include "profile/recording_builder.h"

namespace strobo::profile {

void read_samples(const BlockReader& blocks, const Definitions& definitions, RecordingBuilder& builder);

}  // namespace strobo::profile
