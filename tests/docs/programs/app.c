/* Stands for any command: it allocates, works, waits and writes a file. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "work.h"

#ifndef WORK_MS
#define WORK_MS 60
#endif

static void* volatile kept;

static void load(void) { kept = malloc(1 << 20); }

static int save(void) {
  const int file = open("journal", O_WRONLY | O_CREAT, 0600);
  return file < 0 || fsync(file) != 0 || close(file) != 0;
}

int main(void) {
  load();
  work(WORK_MS);
  usleep(20000);
  return save();
}
