// SIGNAL-SAFE.
#include "agent/linux/spare_stack.h"

#include "agent/linux/agent.h"

namespace strobo::agent {

void call_with_room(void (*function)(void*), void* argument) {
  if (is_sandboxed()) return function(argument);
  platform::call_with_room(this_thread.stack, this_thread.interrupt_stack, function, argument);
}

}  // namespace strobo::agent
