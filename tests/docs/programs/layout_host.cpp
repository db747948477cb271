#include <ctime>

#include "includes.inc"

static void lay_out_page() {
  for (const std::clock_t start = std::clock(); std::clock() - start < CLOCKS_PER_SEC / 10;) {
  }
}

int main() {
#include "sample.inc"
}
