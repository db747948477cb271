// Built twice, so that one library can take over the addresses of the other.
#include "case.h"

static _Thread_local char scratch[16 << 10];
static _Thread_local int calls;

__attribute__((constructor)) static void on_load(void) { spin_us(20); }
__attribute__((destructor)) static void on_unload(void) { spin_us(20); }

FRAME static void PLUGIN_WORK(int64_t us) { spin_us(us); }  // NOLINT(readability-identifier-naming)

// Returns how often this thread has called it.
int plugin_run(int64_t us, void (*callback)(void)) {
  ((volatile char*)scratch)[calls % sizeof scratch] = 1;
  PLUGIN_WORK(us);
  if (callback) callback();
  return ++calls;
}
