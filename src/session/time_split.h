// Divides a chunk between the recording that ends at an instant and the one that begins there.
#pragma once

#include <cstdint>
#include <vector>

#include "format/bytes.h"

namespace strobo::session {

struct SplitChunk {
  using Chunks = std::vector<std::vector<uint8_t>>;
  Chunks before, after;
};

// Each sample and event goes to one side, and an interval across the instant is cut in two. What they may refer to goes
// after it, and also before it unless it is newer.
SplitChunk split_chunk(format::Bytes records, uint64_t instant);

}  // namespace strobo::session
