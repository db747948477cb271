// How the library opens and closes its sinks. Each call waits for the helper, so keep the program's handlers out.
// SIGNAL-SAFE in what the helper does for them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "recorder/chunk_pool.h"
#include "recorder/output.h"
#include "recorder/settings.h"

namespace strobo::recorder {

// An index always has the same pool, and never the same `process` twice. False if the helper cannot start, or sampling
// has ended for good.
bool open_sink(size_t index, ChunkPool& pool, uint32_t process, const Settings& settings, Features features);
void set_paused(size_t index, bool paused);
void close_sink(size_t index);

// With no sink open, returns once the helper has ended.
void await_idle_helper();

// Has the helper write what it knows to every sink.
void flush_sinks();

// Has it look for threads that have not announced themselves. It gives up if the helper stays busy for another caller.
void find_threads();

}  // namespace strobo::recorder
