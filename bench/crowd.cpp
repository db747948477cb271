// Many threads that are all alive at once, and each compute and sleep in turn.
//
//   crowd THREADS TURNS    prints the resident KiB after each quarter of the turns
#include <pthread.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kQuarters = 4;

[[gnu::noinline]] uint64_t work(int depth, uint64_t value) {
  if (depth != 0) return work(depth - 1, value) ^ static_cast<uint64_t>(depth);
  for (int step = 0; step < 300'000; ++step) value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
  return value;
}

void print_resident() {
  std::ifstream totals("/proc/self/smaps_rollup");
  std::string word;
  while (totals >> word && word != "Rss:") {
  }
  totals >> word;
  std::puts(word.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return std::fputs("usage: crowd THREADS TURNS\n", stderr), 2;
  const unsigned count = std::strtoul(argv[1], nullptr, 10);
  const long turns = std::strtol(argv[2], nullptr, 10);
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, count);

  const auto take_turns = [&] {
    volatile uint64_t value = 1;
    for (int quarter = 0; quarter < kQuarters; ++quarter) {
      for (long turn = 0; turn < turns / kQuarters; ++turn) {
        value = work(static_cast<int>(value % 32), value);
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
      const int role = pthread_barrier_wait(&barrier);
      if (role == PTHREAD_BARRIER_SERIAL_THREAD) print_resident();
      pthread_barrier_wait(&barrier);
    }
  };
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads) thread = std::jthread(take_turns);
}
