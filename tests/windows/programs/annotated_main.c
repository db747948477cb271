// Annotates, whoever has started the profiler.
#include "library/programs/annotated.h"

int main(void) {
  annotated_work(100);
  return 0;
}
