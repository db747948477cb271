/* The work of examples/plain.c, in a program that knows nothing of Strobo. */
#include <stdlib.h>

enum { kCount = 1 << 20 };

static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

static void sort_numbers(void) {
  static int numbers[kCount];
  for (int i = 1; i < kCount; ++i) numbers[i] = (numbers[i - 1] + 648055) % kCount;
  qsort(numbers, kCount, sizeof *numbers, compare);
}

int main(void) { sort_numbers(); }
