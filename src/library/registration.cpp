#include "library/registration.h"

#include "platform/compiler.h"
#include "platform/hosting.h"
#include "platform/interrupts.h"
#include "platform/library_thread.h"

namespace strobo::library {
namespace {

struct Registration {
  recorder::Thread* thread = nullptr;
  bool is_barred = false;  // It has ended; or it is registering, and `malloc` may annotate.
  platform::StackBounds stack;
};
STROBO_THREAD_LOCAL platform::PerThread<Registration> own;

void begin(recorder::Beginning beginning) {
  const platform::Undisturbed undisturbed;
  const platform::InterruptsHeld held;
  beginning.stack = own->stack;
  beginning.blocks_interrupts = held.by_program_too();
  own->thread = recorder::begin_thread(beginning);
}

void end() {
  const platform::Undisturbed undisturbed;
  const platform::InterruptsHeld held;
  if (own->thread != nullptr) recorder::end_thread(*own->thread);
  *own = {.is_barred = true};
}

}  // namespace

bool watch_thread_ends() { return platform::on_thread_end(end); }

recorder::Thread* registered_thread(const recorder::Beginning& beginning) {
  if (own->thread != nullptr || own->is_barred) return own->thread;
  own->is_barred = true;
  own->stack = platform::own_stack();
  if (!platform::watch_own_end()) return nullptr;
  begin(beginning);
  own->is_barred = false;
  return own->thread;
}

void register_after_fork() {
  {
    const platform::InterruptsHeld held;
    recorder::restart_after_fork(own->thread);
  }
  if (own->thread != nullptr) begin({});
}

}  // namespace strobo::library
