// The values that a sampler gives: building them, and the store of those that nobody has taken yet.
#pragma once

#include <strobo/strobo.h>

#include <cstdint>

#include "library/heap.h"
#include "platform/modules.h"
#include "recorder/probe.h"

namespace strobo::library {

// Oldest first. It does not own them.
class BurstList {
 public:
  void add(strobo_burst& burst);
  strobo_burst* take_first();
  const strobo_burst* release() { return std::exchange(*this, {}).first_; }

 private:
  strobo_burst* first_ = nullptr;
  strobo_burst* last_ = nullptr;
};

class BurstBuilder {
 public:
  BurstBuilder(recorder::Core& core, bool keeps_order) : core_(core), keeps_order_(keeps_order) {}

  // False with no memory, or past 256 MiB of frames.
  bool add(const recorder::Probe::Stack& stack);

  // Gives one allocation, or null with no memory, and starts the next burst.
  strobo_burst* finish(uint64_t thread_id, int64_t duration_ns, int64_t period_ns);

 private:
  struct Sample {
    size_t first_frame, frame_count;
    uint64_t hash;
    uint32_t count;
    bool is_whole;
  };
  struct Module {
    uint32_t id;
    uint64_t base;
    size_t build_id, path;  // In `texts_`.
  };

  int32_t module_at(uint64_t address);
  uint32_t& place_of(const Sample& sample);
  bool grow_index();

  recorder::Core& core_;
  bool keeps_order_;
  Array<strobo_frame> frames_;
  Array<Sample> samples_;
  Array<uint32_t> index_;  // A hash table of samples, each by its number plus one.
  Array<Module> modules_;
  Array<char> texts_;
  platform::ModuleScratch scratch_;
};

// Past 64 MiB, the oldest are dropped.
void add_pending_bursts(BurstList bursts);

// As in table.h.
const strobo_burst* take_pending_bursts();
void free_bursts(const strobo_burst* bursts);

}  // namespace strobo::library
