// How long does a profiler stop the thread that it samples?
//
// Spins on the clock beneath DEPTH distinct frames and treats every jump of the clock as time taken
// from the thread. The median jump is steady on a noisy machine, where whole-run timings are not.
//
//   pause DEPTH SECONDS [changing]    prints: pauses_per_s median_us p99_us stolen_percent
//
// With "changing", every frame of the stack is replaced several times between two samples.
#include <x86intrin.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

namespace {

constexpr int kDistinctFrames = 256;
constexpr double kShortestPauseUs = 0.4;
constexpr double kLongestPauseUs = 1000;  // Longer ones are the scheduler's or the host's.

std::vector<uint64_t> pauses(1 << 20);
size_t pause_count = 0;
double ticks_per_us = 0;
double watch_us = 0;  // How long one stack lasts.
double watched_us = 0;

double measure_ticks_per_us() {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  const uint64_t first = __rdtsc();
  while (Clock::now() - start < std::chrono::milliseconds(20)) {
  }
  return (__rdtsc() - first) / std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

}  // namespace

extern "C" __attribute__((noinline)) void watch_clock() {
  const uint64_t shortest = kShortestPauseUs * ticks_per_us, longest = kLongestPauseUs * ticks_per_us;
  uint64_t last = __rdtsc();
  const uint64_t start = last, end = last + watch_us * ticks_per_us;
  while (last < end) {
    const uint64_t now = __rdtsc(), jump = now - last;
    if (jump > shortest && jump < longest && pause_count < pauses.size()) pauses[pause_count++] = jump;
    last = now;
  }
  watched_us += (last - start) / ticks_per_us;
}

using Level = void (*)(int);
extern const std::array<Level, kDistinctFrames> levels;

template <int N>
__attribute__((noinline)) void level(int remaining) {
  volatile char frame[32 + N % 7 * 24];
  frame[0] = static_cast<char>(N);
  remaining ? levels[(N + 1) % kDistinctFrames](remaining - 1) : watch_clock();
  frame[1] = frame[0];
}

template <int... N>
constexpr std::array<Level, kDistinctFrames> make_levels(std::integer_sequence<int, N...>) {
  return {level<N>...};
}
const std::array<Level, kDistinctFrames> levels = make_levels(std::make_integer_sequence<int, kDistinctFrames>{});

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) return std::fputs("usage: pause DEPTH SECONDS [changing]\n", stderr), 2;
  const double seconds = std::strtod(argv[2], nullptr);
  const int depth = static_cast<int>(std::strtol(argv[1], nullptr, 10));
  watch_us = argc == 4 ? 30 : seconds * 1e6;
  ticks_per_us = measure_ticks_per_us();
  for (size_t first = 0; watched_us < seconds * 1e6; first += 37) levels[first % kDistinctFrames](depth - 1);

  pauses.resize(std::max<size_t>(pause_count, 1));
  std::sort(pauses.begin(), pauses.end());
  double stolen_us = 0;
  for (uint64_t pause : pauses) stolen_us += pause / ticks_per_us;
  std::printf("%.0f %.2f %.2f %.3f\n", pause_count / seconds, pauses[pauses.size() / 2] / ticks_per_us,
              pauses[pauses.size() * 99 / 100] / ticks_per_us, stolen_us / seconds / 1e4);
}
