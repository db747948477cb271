// Where one process's records go, and its count of what they cost. SIGNAL-SAFE.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "format/records.h"
#include "platform/clock.h"
#include "recorder/chunk_writer.h"

namespace strobo::recorder {

// A total that any thread adds to, and that orders nothing.
class Counter {
 public:
  void add(uint64_t amount = 1) { total_.fetch_add(amount, std::memory_order_relaxed); }
  uint64_t total() const { return total_.load(std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> total_{0};
};

struct Output {
  // Set before any other thread uses them.
  ChunkPool* pool = nullptr;
  uint32_t process = 0;

  Counter dropped_buffer_full, dropped_backed_off, dropped_busy, handler_ns, startup_ns;

  ChunkWriter writer() const { return {*pool, process}; }

  template <typename Record>
  bool write(const Record& record) const {
    return write_alone(*pool, process, record);
  }

  void notice(std::string_view text) const { write(format::Notice{static_cast<uint64_t>(platform::now()), text}); }
};

}  // namespace strobo::recorder
