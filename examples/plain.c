/* Profiles itself from C, and saves a recording.
 *
 *   ./plain && strobo report plain.strobo --tree */
#include <stdio.h>
#include <stdlib.h>
#include <strobo/strobo.h>

enum { kCount = 1 << 20 };

static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

static void sort_numbers(const char* order, int step) {
  static int numbers[kCount];
  STROBO_LABEL("sort", "data", order); /* A frame in the stack, until the end of this block. */
  for (int i = 1; i < kCount; ++i) numbers[i] = (numbers[i - 1] + step) % kCount;
  qsort(numbers, kCount, sizeof *numbers, compare);
  STROBO_MARK("sorted");
}

int main(void) {
  strobo_profiler_options options = STROBO_PROFILER_DEFAULTS;
  options.interval_ns = 500000;

  strobo_profiler* profiler = NULL;
  strobo_error error;
  strobo_status status = strobo_profiler_create(&options, &profiler, &error);
  if (status == STROBO_OK) status = strobo_profiler_start(profiler, &error);

  /* The program works whether or not the profiler does. */
  sort_numbers("ascending", 1);
  sort_numbers("scattered", 648055);

  if (status == STROBO_OK) status = strobo_profiler_save(profiler, "plain.strobo", 0, &error);
  strobo_profiler_destroy(profiler);
  if (status != STROBO_OK) fprintf(stderr, "no profile: %s\n", error.message);
  return status != STROBO_OK;
}
