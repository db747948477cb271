// One writer's ways into all the sinks. SIGNAL-SAFE.
#pragma once

#include <array>

#include "format/sample.h"
#include "recorder/output.h"
#include "recorder/scopes.h"
#include "recorder/script_functions.h"

namespace strobo::recorder {

// Zeroed memory is a fresh one. Not reentrant, like the writers in it.
class Outlets {
 public:
  // `yields` is as for ChunkPool::claim, and the same in every call.
  ChunkWriter& to(const Output& output, size_t index, bool yields = false) {
    ChunkWriter& writer = writers_[index];
    const uint32_t process = output[index].process.load(std::memory_order_acquire);
    if (writer.process() != process) writer = {*output[index].pool.load(std::memory_order_relaxed), process, yields};
    return writer;
  }

  template <typename Record>
  void write(const Output& output, SinkMask sinks, const Record& record) {
    for (const size_t index : Sinks(sinks)) to(output, index).write(record);
  }

  // Leaves out what the sink's features do not ask for. `scratch` may be null if the sample has no scopes.
  bool write_sample(const Output& output, size_t index, const format::Sample& sample, ScopeBuffer* scratch) {
    ChunkWriter& writer = to(output, index);
    const Features features = output[index].features.load(std::memory_order_relaxed);
    script_functions.record(sample.frames, output, index, writer);
    return takes_everything(features) ? writer.write(sample) : writer.write(reduced(sample, features, scratch));
  }

  void close() {
    for (ChunkWriter& writer : writers_) writer.close();
  }

 private:
  std::array<ChunkWriter, kSinks> writers_;
};

}  // namespace strobo::recorder
