// Programs whose right profile is known, because they time themselves.
//
//   truth CASE    prints "FUNCTION PERCENT" lines: the share that a profiler should give each
//                 function, callees included, of the time spent in all the listed ones
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#define FRAME extern "C" __attribute__((noipa))

namespace {

constexpr int64_t kUs = 1000, kMs = 1000 * kUs, kSecond = 1000 * kMs;
constexpr size_t kPage = 4096;

void check(bool ok, const char* call) {
  if (!ok) std::perror(call), std::exit(1);
}

int64_t now(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

inline __attribute__((always_inline)) void spin_until(int64_t deadline) {
  while (now(CLOCK_MONOTONIC) < deadline)
    for (int i = 0; i < 500; ++i) asm volatile("");
}

inline __attribute__((always_inline)) void spin(int64_t ns) { spin_until(now(CLOCK_MONOTONIC) + ns); }

template <typename Work>
int64_t timed(clockid_t clock, Work work) {
  const int64_t start = now(clock);
  work();
  return now(clock) - start;
}

template <typename Work>
int64_t cpu_time(Work work) {
  return timed(CLOCK_THREAD_CPUTIME_ID, work);
}

void print_shares(std::initializer_list<std::pair<const char*, int64_t>> times) {
  double total = 0;
  for (const auto& [name, ns] : times) total += ns;
  for (const auto& [name, ns] : times) std::printf("%s %.2f\n", name, 100 * ns / total);
}

}  // namespace

FRAME void part_a(int64_t ns) { spin(ns); }
FRAME void part_b(int64_t ns) { spin(ns); }
FRAME void part_c(int64_t ns) { spin(ns); }
FRAME void early_phase(int64_t deadline) { spin_until(deadline); }
FRAME void late_phase(int64_t deadline) { spin_until(deadline); }

FRAME void in_kernel(int fd, std::vector<char>& buffer) { check(read(fd, buffer.data(), buffer.size()) >= 0, "read"); }

FRAME void in_page_faults(volatile char* memory, size_t size) {
  for (size_t offset = 0; offset < size; offset += kPage) memory[offset] = 1;
}

FRAME void in_short_calls(int fd, int calls) {
  char byte = 0;
  for (int i = 0; i < calls; ++i) check(read(fd, &byte, 1) == 1, "read");
}

FRAME void asleep(int ms) {
  const int64_t deadline = now(CLOCK_MONOTONIC) + ms * kMs;
  while (now(CLOCK_MONOTONIC) < deadline) poll(nullptr, 0, 1 + (deadline - now(CLOCK_MONOTONIC)) / kMs);
}

FRAME void descend(int levels, int64_t ns) {
  volatile char frame[512];
  frame[0] = 1;
  levels ? descend(levels - 1, ns) : spin(ns);
  frame[1] = frame[0];
}

FRAME void above_deep_stack(int64_t ns) {
  descend(1000, ns);
  asm volatile("");
}

namespace {

// Three functions, one thread.
void split() {
  int64_t a = 0, b = 0, c = 0;
  for (int i = 0; i < 280; ++i) {
    a += cpu_time([] { part_a(6420 * kUs); });
    b += cpu_time([] { part_b(3210 * kUs); });
    c += cpu_time([] { part_c(1070 * kUs); });
  }
  print_shares({{"part_a", a}, {"part_b", b}, {"part_c", c}});
}

// Follows each step, which returns its own CPU time, with as much time in user mode.
template <typename Step>
void balance_with_part_a(const char* name, Step step) {
  int64_t user = 0, system = 0;
  while (user + system < 3 * kSecond) {
    const int64_t last = step();
    system += last;
    user += cpu_time([&] { part_a(last); });
  }
  print_shares({{"part_a", user}, {name, system}});
}

// Half the CPU time is spent inside long system calls.
void kernel() {
  const int fd = open("/dev/urandom", O_RDONLY);
  std::vector<char> buffer(2 << 20);
  balance_with_part_a("in_kernel", [&] { return cpu_time([&] { in_kernel(fd, buffer); }); });
}

// Half the CPU time is spent in page faults.
void page_faults() {
  balance_with_part_a("in_page_faults", [] {
    constexpr size_t kSize = 8 << 20;
    void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    check(memory != MAP_FAILED, "mmap");
    madvise(memory, kSize, MADV_NOHUGEPAGE);
    const int64_t time = cpu_time([&] { in_page_faults(static_cast<char*>(memory), kSize); });
    munmap(memory, kSize);
    return time;
  });
}

// Half the CPU time is spent in system calls that take under a microsecond each.
void short_calls() {
  const int fd = open("/dev/zero", O_RDONLY);
  balance_with_part_a("in_short_calls", [&] { return cpu_time([&] { in_short_calls(fd, 10000); }); });
}

// The work repeats every millisecond, in step with a sampler of fixed period.
void lockstep() {
  int64_t early = 0, late = 0;
  const int64_t start = now(CLOCK_MONOTONIC);
  for (int64_t cycle = start; cycle < start + 3 * kSecond; cycle += kMs) {
    early += cpu_time([&] { early_phase(cycle + 300 * kUs); });
    late += cpu_time([&] { late_phase(cycle + kMs); });
  }
  print_shares({{"early_phase", early}, {"late_phase", late}});
}

// Half the work is done by threads that live for less than one sampling interval.
void short_threads() {
  int64_t steady = 0, brief = 0;
  for (int i = 0; i < 3000; ++i) {
    steady += cpu_time([] { part_a(430 * kUs); });
    std::thread([&] { brief += cpu_time([] { part_b(430 * kUs); }); }).join();
  }
  print_shares({{"part_a", steady}, {"part_b", brief}});
}

// Half the work is done beneath 1,000 frames and 500 KiB of stack.
void deep() {
  int64_t shallow = 0, below = 0;
  for (int i = 0; i < 280; ++i) {
    shallow += cpu_time([] { part_a(5350 * kUs); });
    below += cpu_time([] { above_deep_stack(5350 * kUs); });
  }
  print_shares({{"part_a", shallow}, {"above_deep_stack", below}});
}

// Shares of elapsed time, most of it asleep.
void wall() {
  int64_t busy = 0, idle = 0;
  for (int i = 0; i < 100; ++i) {
    busy += timed(CLOCK_MONOTONIC, [] { part_a(9300 * kUs); });
    idle += timed(CLOCK_MONOTONIC, [] { asleep(20); });
  }
  print_shares({{"part_a", busy}, {"asleep", idle}});
}

// Shares of elapsed time among eight busy threads on one core. Four are nice, so the shares of CPU time are far off.
void crowded() {
  cpu_set_t one_core;
  CPU_ZERO(&one_core);
  CPU_SET(sched_getcpu(), &one_core);
  check(sched_setaffinity(0, sizeof one_core, &one_core) == 0, "sched_setaffinity");

  std::atomic<int64_t> a = 0, b = 0, c = 0;
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      a += timed(CLOCK_MONOTONIC, [] { part_a(2 * kSecond); });
      c += timed(CLOCK_MONOTONIC, [] { part_c(kSecond); });
    });
    threads.emplace_back([&] {
      check(setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + 5) == 0, "setpriority");
      b += timed(CLOCK_MONOTONIC, [] { part_b(3 * kSecond); });
    });
  }
  for (std::thread& thread : threads) thread.join();
  print_shares({{"part_a", a}, {"part_b", b}, {"part_c", c}});
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases{
      {"split", split},    {"kernel", kernel}, {"lockstep", lockstep},       {"short_threads", short_threads},
      {"deep", deep},      {"wall", wall},     {"page_faults", page_faults}, {"short_calls", short_calls},
      {"crowded", crowded}};
  const auto found = argc == 2 ? cases.find(argv[1]) : cases.end();
  if (found == cases.end()) {
    std::fputs("usage: truth CASE, one of:", stderr);
    for (const auto& [name, run] : cases) std::fprintf(stderr, " %s", name.c_str());
    std::fputs("\n", stderr);
    return 2;
  }
  found->second();
}
