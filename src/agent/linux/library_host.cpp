// The agent as the host of the library. A copy that the program has linked finds this one, and passes its calls on.
#include "agent/linux/agent.h"
#include "agent/linux/libc.h"
#include "agent/linux/threads.h"
#include "library/environment.h"
#include "library/host.h"
#include "library/table.h"

namespace strobo::library::host {

bool start_recorder() { return agent::is_in_charge(); }

bool choose_signal(int /*signal*/) { return true; }

bool take_signal() { return true; }

recorder::Thread* own_thread() { return agent::own_recorded_thread(); }

void after_fork() {}

}  // namespace strobo::library::host

namespace strobo::agent {

// The control needs threads and `malloc`, which work only once the libraries' constructors have run. The last line must
// stay a jump, or this would be in every stack.
STROBO_INTERPOSE(int, __libc_start_main, void* main, int count, char** arguments, void* init, void* fini,
                 void* loader_fini, void* stack_end) {
  if (is_for_control() && is_in_charge()) library::listen_from_environment();
  return libc().__libc_start_main(main, count, arguments, init, fini, loader_fini, stack_end);
}

}  // namespace strobo::agent

extern "C" STROBO_API const strobo::library::Table* strobo_agent_table(size_t size) {
  if (!strobo::agent::is_in_charge()) return nullptr;
  strobo::agent::serve_library();
  return strobo::library::own_table(size);
}
