// Only in a build for glibc before 2.34, whose programs know these functions by older versions. SIGNAL-SAFE.
#include <dlfcn.h>

#include "agent/linux/libc.h"
#include "platform/linux/signals.h"
#include "versions.h"

namespace strobo::agent {
namespace {

// Written before the program runs. It fails for a thread that has ended, where the newer one does not.
decltype(&::pthread_kill) first_pthread_kill = nullptr;

__attribute__((constructor)) void find_first_pthread_kill() {
  first_pthread_kill = reinterpret_cast<decltype(&::pthread_kill)>(dlvsym(RTLD_NEXT, "pthread_kill", kFirstVersion));
}

}  // namespace

__asm__(".symver old_pthread_kill, pthread_kill@GLIBC_2.2.5, remove");
STROBO_INTERPOSE(int, old_pthread_kill, pthread_t thread, int number) {
  if (first_pthread_kill == nullptr) find_first_pthread_kill();  // Another library's constructor came first.
  return number == platform::kSamplingSignal ? pthread_kill(thread, number) : first_pthread_kill(thread, number);
}

__asm__(".symver old_timer_create, timer_create@GLIBC_2.3.3, remove");
STROBO_INTERPOSE(int, old_timer_create, clockid_t clock, sigevent* event, timer_t* timer) {
  return timer_create(clock, event, timer);
}

}  // namespace strobo::agent
