// Reads a trace: the time between two events becomes an interval at the stack of open calls, and each entry an amount.
#pragma once

#include <cstdint>
#include <vector>

#include "format/runtimes.h"
#include "profile/stack_resolver.h"

namespace strobo::profile {

class CallReader {
 public:
  CallReader(const Definitions& definitions, RecordingBuilder& builder);

  // Returns false for a record that makes no sense, of which the sound beginning is kept.
  bool read(uint32_t process, const format::Calls& record);

 private:
  // Those of the thread that is being read.
  struct Activities {
    uint32_t running, beginning, waiting, call;
  };

  void begin(uint32_t process, const format::Calls& record);
  bool push(format::ByteReader& in);
  void resolve(size_t shared);
  void pass_time(uint64_t wall_ns, uint64_t cpu_ns);
  void add_interval(uint64_t end, uint64_t duration_ns, uint32_t activity);

  RecordingBuilder& builder_;
  Recording& recording_;
  StackResolver stacks_;
  Budget events_{kMaxTracedEvents, "its trace has more than 250 million events"};
  Budget duration_{uint64_t{1} << 62, "its calls add up to more than 146 years"};

  uint32_t process_ = 0;
  Activities activities_{};
  uint64_t time_ = 0;
  uint64_t last_frame_ = 0;
  std::vector<uint64_t> open_;
  uint32_t stack_ = StackTree::kRoot;
  bool has_just_entered_ = false;
};

}  // namespace strobo::profile
