/* A service that is mostly idle, until SIGTERM. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "work.h"

static volatile sig_atomic_t is_ending;

static void end(int number) { is_ending = number; }

int main(void) {
  signal(SIGTERM, end);
  puts("ready");
  fflush(stdout);
  while (!is_ending) {
    work(15);
    usleep(100000);
  }
  return 0;
}
