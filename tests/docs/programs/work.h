#pragma once

#include <time.h>

/* It counts CPU time, so that it has its samples on a busy machine too. */
__attribute__((noinline)) static void work(long ms) {
  for (const clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;) {
    for (volatile int i = 0; i < 100000;) i = i + 1;
  }
}
