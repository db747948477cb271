#include "profile/allocation_reader.h"

#include <algorithm>

namespace strobo::profile {

bool AllocationReader::read(uint32_t process, const format::Allocation& record) {
  if (record.time < recording_.processes[process].horizon || record.heap > format::Heap::kRuntime) return true;
  const std::optional<EventStacks::Stack> stack = stacks_.read(process, format::bytes_of(record.stack));
  if (!stack) return false;
  memory_.spend(3 * sizeof(Amount));
  bytes_.spend(record.bytes);
  const uint32_t node = stack->node != StackTree::kRoot ? stack->node : recording_.stacks.child(stack->node, kNoStack);
  const auto amount = [&](std::string_view metric) {
    const Activity activity{.thread = builder_.thread(process, stack->thread_key),
                            .tags = stack->tags,
                            .end = stack->end,
                            .has_own_stack = true,
                            .metric = builder_.metric({metric, kBytes})};
    return Amount{record.time, record.bytes, builder_.activity(activity), node};
  };
  const bool is_native = record.heap == format::Heap::kNative;
  recording_.amounts.push_back(amount(is_native ? "allocated" : "runtime-allocated"));
  const Amount live = amount(is_native ? "live" : "runtime-live");
  if (record.id != 0) watched_.push_back({{process, record.id}, live});
  return true;
}

bool AllocationReader::read(uint32_t process, const format::Release& record) {
  memory_.spend(sizeof(Identity));
  released_.emplace_back(process, record.id);
  return true;
}

void AllocationReader::finish() {
  std::ranges::sort(released_);
  for (const auto& [identity, amount] : watched_) {
    if (!std::ranges::binary_search(released_, identity)) recording_.amounts.push_back(amount);
  }
}

}  // namespace strobo::profile
