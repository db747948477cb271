// Prints each loop's name and its nanoseconds a turn: the median of many batches. With FILE, a profiler with the
// default options runs meanwhile, and is saved there.
//
//   annotations [FILE]
#include <strobo/strobo.hpp>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <thread>
#include <vector>

#include "annotated.h"

namespace {

constexpr size_t kBatches = 201;
constexpr size_t kTurns = 4000;

void read_clock(size_t count, std::string_view /*text*/) {
  timespec time{};
  for (size_t index = 0; index < count; ++index) clock_gettime(CLOCK_MONOTONIC, &time);
}

double ns_a_turn(const Loop& loop) {
  std::vector<double> batches;
  while (batches.size() < kBatches) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));  // So that no marker is cheap for being dropped.
    const auto start = std::chrono::steady_clock::now();
    loop.run(kTurns, "example.org/page");
    batches.push_back(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(batches);
  return batches[kBatches / 2] / kTurns;
}

}  // namespace

int main(int argc, char** argv) {
  strobo::Profiler profiler;
  strobo::Status status = argc > 1 ? profiler.start() : strobo::Status();
  for (const Loop& loop : annotated_loops()) std::printf("%s %.3f\n", loop.name, ns_a_turn(loop));
  std::printf("clock_gettime %.3f\n", ns_a_turn({"", read_clock}));
  if (argc > 1 && status) status = profiler.save(argv[1]);
  std::fputs(status.message(), stderr);
  return status ? 0 : 1;
}
