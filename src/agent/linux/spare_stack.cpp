// SIGNAL-SAFE.
#include "agent/linux/spare_stack.h"

#include "agent/linux/agent.h"

namespace strobo::agent {

// The interrupt stack is free while signals are blocked, also in a vforked child, whose parent's thread is waiting.
void call_with_room(void (*function)(void*), void* argument) {
  constexpr uint64_t kPlenty = 16 << 10;
  const auto here = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  const platform::StackBounds spare = this_thread.interrupt_stack;
  const bool has_room = this_thread.stack.contains(here) && this_thread.stack.contains(here - kPlenty);
  if (has_room || spare.low == 0 || spare.contains(here) || is_sandboxed()) return function(argument);
  const platform::BlockAllSignals blocked;
  platform::call_on_stack(spare, function, argument);
}

}  // namespace strobo::agent
