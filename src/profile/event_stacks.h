// Reads the stack that a marker or an allocation carries.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profile/stack_resolver.h"

namespace strobo::profile {

class EventStacks {
 public:
  EventStacks(const Definitions& definitions, RecordingBuilder& builder);

  struct Stack {
    uint32_t node = StackTree::kRoot;
    uint32_t thread_key = 0;
    uint32_t tags = 0;
    format::StackEnd end = format::StackEnd::kWhole;
  };

  // Nothing if it is damaged.
  std::optional<Stack> read(uint32_t process, format::Bytes stack);

 private:
  ScopeReader scopes_;
  StackResolver stacks_;
  std::vector<uint64_t> frames_;
};

}  // namespace strobo::profile
