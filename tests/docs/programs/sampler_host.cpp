// Prints the number of samples in each burst.
#include <strobo/strobo.hpp>

#include <semaphore.h>
#include <cstdio>

#include "includes.inc"

using namespace std::chrono_literals;

namespace {

sem_t uploaded;

void upload(const std::vector<strobo::Burst>& bursts) {
  for (const strobo::Burst& burst : bursts) {
    unsigned count = 0;
    for (const strobo::Burst::Sample& sample : burst.samples) count += sample.count;
    std::printf("%u\n", count);
  }
  sem_post(&uploaded);
}

}  // namespace

int main() {
  sem_init(&uploaded, 0, 0);
#include "sample.inc"
  while (sem_wait(&uploaded) != 0) continue;
}
