// Annotates, whoever has started the profiler.
#include "library/programs/annotated.h"

int main(void) {
  // Windows counts CPU time in steps of 16 ms.
  for (int work = 0; work < 5; ++work) annotated_work(100);
  return 0;
}
