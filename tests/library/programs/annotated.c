// Every annotation macro, in C.
#include <strobo/strobo.h>
#include <time.h>

#include "annotated.h"

static int64_t cpu_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

__attribute__((noipa)) void plain_work(int ms) {
  for (const int64_t end = cpu_ms() + ms; cpu_ms() < end;) {
    for (int step = 0; step < 1000000; ++step) __asm__ volatile("");
  }
}

__attribute__((noipa)) void annotated_work(int ms) {
  strobo_task task;
  STROBO_POST(task, "c task");
  STROBO_MARK("c marker");
  STROBO_COUNTER("c counter", 42);
  STROBO_EVENT(0);
  STROBO_FRAME(7);
  STROBO_TASK(task, "c task");
  STROBO_SPAN("c span");
  STROBO_STATE(STROBO_STATE_GC);
  STROBO_TAG("language", "c");
  STROBO_LABEL("c label");
  plain_work(ms);
}
