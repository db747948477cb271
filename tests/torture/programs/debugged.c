// What gdb runs.
#include "case.h"

FRAME int breakpoint_here(int value) {
  for (int i = 0; i < 20; ++i) compute();
  return value + 1;
}

UNLISTED_CASE(debugged) {
  join(start_thread_with(working_thread, NULL));
  CHECK(breakpoint_here(41) == 42);
}
