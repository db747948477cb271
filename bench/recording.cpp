// What a running profiler costs and reaches. Each case prints its figures on one line.
//
//   recording requests FILE     the median and the longest microseconds that a save request took
//   recording wakeups           the same for waking a thread through a pipe, which a request avoids
//   recording sleepers [FILE]   percent of a core that a process of 1,000 sleeping threads uses; with FILE, profiled
//   recording states FILE       the seconds for which states were sampled every 100 us, and percent of a core for it
//   recording ticks             the same for a thread that only sleeps to that schedule, and how often it woke
#include <sys/prctl.h>
#include <unistd.h>
#include <strobo/strobo.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <latch>
#include <semaphore>
#include <thread>
#include <vector>

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

namespace {

using strobo::Clock;
using strobo::Duration;
using Seconds = std::chrono::duration<double>;

constexpr Duration kLength = 3s;
constexpr Duration kShortestInterval = 100us;
constexpr int kRequests = 200;
constexpr int kSleepers = 1000;

void check(const strobo::Status& status) {
  if (!status) std::fprintf(stderr, "%s\n", status.message()), std::exit(1);
}

Seconds cpu_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// Percent of a core that the other threads use while this one does `work`.
double others_percent(const auto& work) {
  const auto others = [] { return cpu_time(CLOCK_PROCESS_CPUTIME_ID) - cpu_time(CLOCK_THREAD_CPUTIME_ID); };
  const Seconds before = others();
  const strobo::Time start = Clock::now();
  work();
  return 100 * (others() - before) / (Clock::now() - start);
}

void spin(Duration length) {
  for (const strobo::Time end = Clock::now() + length; Clock::now() < end;) continue;
}

// Times `ask`, from a hot loop. `wait` returns once the other thread has done its part.
void time_requests(const auto& ask, const auto& wait) {
  std::vector<double> times_us;
  while (times_us.size() < kRequests) {
    spin(2ms);
    const strobo::Time start = Clock::now();
    ask();
    times_us.push_back(1e6 * Seconds(Clock::now() - start).count());
    wait();
  }
  std::ranges::sort(times_us);
  std::printf("%.1f %.1f\n", times_us[kRequests / 2], times_us.back());
}

void requests(const char* path) {
  static std::binary_semaphore saved(0);
  strobo::Profiler profiler({.save_gap = 0s});
  check(profiler.start());
  const auto done = [](void*, strobo_status code, const char* message) {
    check(strobo::Status(code, message));
    saved.release();
  };
  time_requests([&] { check(profiler.request_save(path, {.done = done})); }, [] { saved.acquire(); });
}

void wakeups() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) std::abort();
  std::binary_semaphore woken(0);
  const std::jthread reader([&] {
    for (char byte = 0; read(ends[0], &byte, 1) == 1;) woken.release();
  });
  time_requests([&] { write(ends[1], "", 1) == 1 ? (void)0 : std::abort(); }, [&] { woken.acquire(); });
  close(ends[1]);
}

void sleepers(const char* path) {
  std::latch ready(kSleepers);
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) std::abort();
  std::vector<std::jthread> threads(kSleepers);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      if (path != nullptr) check(strobo::register_thread("sleeper"));
      ready.count_down();
      for (char byte = 0; read(ends[0], &byte, 1) != 0;) continue;
    });
  }
  ready.wait();
  strobo::Profiler profiler;
  if (path != nullptr) check(profiler.start());
  std::this_thread::sleep_for(1s);  // Each stack is walked once, at first.
  std::printf("%.2f\n", others_percent([] { std::this_thread::sleep_for(kLength); }));
  if (path != nullptr) check(profiler.save(path));
  close(ends[1]);
}

void states(const char* path) {
  strobo::Profiler profiler({.interval = kShortestInterval, .mode = strobo::Mode::kStates, .threads = {"main"}});
  check(profiler.start());
  const strobo::Time start = Clock::now();
  const double percent = others_percent([] {
    STROBO_STATE(STROBO_STATE_SCRIPT);
    spin(kLength);
  });
  const Seconds elapsed = Clock::now() - start;
  check(profiler.stop());
  check(profiler.save(path));
  std::printf("%f %.1f\n", elapsed.count(), percent);
}

void ticks() {
  long count = 0;
  const auto tick = [&](const std::stop_token& stop) {
    prctl(PR_SET_TIMERSLACK, 1);
    for (auto next = std::chrono::steady_clock::now(); !stop.stop_requested(); ++count) {
      while (next <= std::chrono::steady_clock::now()) next += kShortestInterval;
      std::this_thread::sleep_until(next);
    }
  };
  const double percent = others_percent([&] {
    const std::jthread ticker(tick);
    spin(kLength);
  });
  std::printf("%f %.1f %ld\n", Seconds(kLength).count(), percent, count);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  const char* path = argc > 2 ? argv[2] : nullptr;
  if (name == "requests" && path != nullptr) return requests(path), 0;
  if (name == "wakeups") return wakeups(), 0;
  if (name == "sleepers") return sleepers(path), 0;
  if (name == "states" && path != nullptr) return states(path), 0;
  if (name == "ticks") return ticks(), 0;
  return std::fputs("usage: recording CASE [FILE]\n", stderr), 2;
}
