// Prints the nanoseconds that each call of an empty function takes, and how many there were.
#include <cstdio>
#include <ctime>

namespace {

constexpr int kCalls = 2'000'000;

__attribute__((no_instrument_function)) double now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

}  // namespace

extern "C" __attribute__((noinline)) void empty() { asm volatile(""); }

int main() {
  const double began = now_ns();
  for (int i = 0; i < kCalls; ++i) empty();
  std::printf("%f %d\n", (now_ns() - began) / kCalls, kCalls);
}
