// Reads sampled allocations as amounts: all of them as allocated, and those that were never released as live too.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "format/runtimes.h"
#include "profile/event_stacks.h"

namespace strobo::profile {

class AllocationReader {
 public:
  AllocationReader(const Definitions& definitions, RecordingBuilder& builder)
      : builder_(builder), recording_(builder.recording()), stacks_(definitions, builder) {}

  // These return false for a record that makes no sense. The two may come in either order.
  bool read(uint32_t process, const format::Allocation& record);
  bool read(uint32_t process, const format::Release& record);

  void finish();

 private:
  using Identity = std::pair<uint32_t, uint64_t>;  // A process and an id.

  RecordingBuilder& builder_;
  Recording& recording_;
  EventStacks stacks_;
  Budget memory_{kMaxMarkerBytes, "its allocations take over 1 GiB"};
  Budget bytes_{uint64_t{1} << 62, "its allocations add up to more than 4 EiB"};
  std::vector<std::pair<Identity, Amount>> watched_;  // Each as it counts if it is live.
  std::vector<Identity> released_;
};

}  // namespace strobo::profile
