// What one profiler has recorded: a ring, and the definitions that go with it. For one thread at a time.
#pragma once

#include <strobo/strobo.h>

#include <cstdint>
#include <span>

#include "format/records.h"
#include "library/blocks.h"
#include "library/definitions.h"
#include "library/ring.h"
#include "recorder/chunk_pool.h"

namespace strobo::library {

class Store {
 public:
  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  // Empties it, for a new recording. False with no memory.
  bool reset(uint64_t ring_bytes);
  void begin(const format::Session& session, const format::Process& process);
  bool has_begun() const { return session_.size() != 0; }

  // From here on the recording is kept only until it is taken, as blocks.
  void begin_stream();
  bool is_streaming() const { return is_streaming_; }
  size_t streamed_size() const { return streamed_.size(); }
  Blocks take_streamed() { return std::exchange(streamed_, {}); }

  // In a forked child, where the ring is empty and the rest may be half changed.
  void forget();

  // Takes the chunks that carry `process` and are closed, or were opened before `opened_before`. It waits a moment for
  // any that are in the middle of a record if `waits`.
  void drain(recorder::ChunkPool& pool, uint32_t process, int64_t opened_before, bool waits);

  // All of a recording but its end.
  void copy_to(Blocks& blocks, int64_t since) const;

  // As strobo_profiler_recent_states. False with no memory.
  bool sum_states(uint64_t thread_id, int64_t since, std::span<int64_t, STROBO_STATE_COUNT> ns_by_state) const;

  format::Bytes session() const { return session_.span(); }
  Definitions& definitions() { return definitions_; }
  Ring& ring() { return ring_; }

 private:
  // Calls take(records) for each chunk that has any at or after `since`.
  template <typename Take>
  void for_chunks_since(int64_t since, Take take) const;

  std::span<uint8_t> memory_;
  Array<uint8_t> session_;
  Definitions definitions_;
  Ring ring_;
  Blocks streamed_;
  bool is_streaming_ = false;
  bool said_too_large_ = false;
};

}  // namespace strobo::library
