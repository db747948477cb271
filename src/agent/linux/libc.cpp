#include "agent/linux/libc.h"

#include "agent/linux/next_definition.h"

namespace strobo::agent {
namespace {

// Filled by the agent's constructor, or by a call that precedes it, while the process has one thread.
Libc functions;
bool found = false;

__attribute__((noinline)) void find_libc_functions() {
#define STROBO_FIND(name) functions.name = reinterpret_cast<decltype(functions.name)>(find_next_definition(#name));
  STROBO_LIBC_FUNCTIONS(STROBO_FIND)
#undef STROBO_FIND
  found = true;
}

}  // namespace

const Libc& libc() {
  if (!found) find_libc_functions();
  return functions;
}

}  // namespace strobo::agent

// A program built with AddressSanitizer refuses to start behind any preloaded library, for fear that it replaces
// malloc.
STROBO_INTERPOSE(const char*, __asan_default_options) { return "verify_asan_link_order=0"; }
