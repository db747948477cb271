// The calling thread's own stack, taken at once.
#pragma once

#include <strobo/strobo.h>

#include <optional>

#include "format/sample.h"
#include "platform/hosting.h"
#include "recorder/process_space.h"
#include "recorder/thread.h"

// One allocation, with the frames and the scopes after it.
struct strobo_backtrace {
  strobo::format::Sample sample;
};

namespace strobo::library {

struct CallSite {
  uintptr_t sp;                                  // That of the program's function at which the stack ends.
  const unwind::Registers* registers = nullptr;  // From own_registers(), if the thread has since changed its stack.
};

// They are good until the calling function returns.
[[gnu::always_inline]] inline unwind::Registers own_registers() {
  unwind::Registers registers;
  registers.known = platform::strobo_read_own_registers(registers.values.data());
  return registers;
}

// For a hook, which the program may have called on a stack with little room.
template <typename Work>
void call_with_room(const recorder::Annotations& annotations, Work work) {
  platform::call_with_room(
      annotations.thread->life.stack, annotations.thread->interrupt_stack,
      [](void* self) { (*static_cast<Work*>(self))(); }, &work);
}

// Calls work(annotations, site) if the calling thread is recorded. A new one waits for the helper to find it: the C
// library calls `malloc` under locks that registering it here would take.
recorder::Annotations* annotations_in_hook();
template <typename Work>
void call_from_hook(uintptr_t caller, Work work) {
  recorder::Annotations* annotations = annotations_in_hook();
  if (annotations == nullptr) return;
  const unwind::Registers registers = own_registers();
  call_with_room(*annotations, [&] { work(*annotations, CallSite{caller, &registers}); });
}

// These hold until the thread's next marker. The first has no frames if a module could not be recorded in time. It
// leaves in `space` what Walker::function_start needs.
unwind::Walk own_walk(recorder::Annotations& annotations, CallSite site, std::optional<recorder::ProcessSpace>& space);
format::Sample own_stack(recorder::Annotations& annotations, CallSite site);

// As in table.h.
strobo_backtrace* take_backtrace(strobo_scope_stack* stack, uintptr_t caller);

}  // namespace strobo::library
