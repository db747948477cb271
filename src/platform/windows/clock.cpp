// SIGNAL-SAFE: now() alone.
#include "platform/clock.h"

#include <atomic>

#include "platform/windows/nt.h"
#include "platform/windows/own_threads.h"

namespace strobo::platform {
namespace {

// It is fixed at boot, so threads that race to set it all set the same.
std::atomic<int64_t> counts_per_second{0};

}  // namespace

void prepare_clock() {
  LARGE_INTEGER frequency{};
  QueryPerformanceFrequency(&frequency);
  counts_per_second.store(frequency.QuadPart, std::memory_order_relaxed);
}

int64_t now() {
  constexpr int64_t kUsualRate = 10'000'000;
  LARGE_INTEGER counter{};
  QueryPerformanceCounter(&counter);
  if (counts_per_second.load(std::memory_order_relaxed) == 0) prepare_clock();
  const int64_t rate = counts_per_second.load(std::memory_order_relaxed);
  if (rate == kUsualRate) return counter.QuadPart * (kSecond / kUsualRate);
  return counter.QuadPart / rate * kSecond + counter.QuadPart % rate * kSecond / rate;
}

int64_t unix_time() {
  FILETIME time{};
  GetSystemTimePreciseAsFileTime(&time);
  return to_unix_time(time);
}

std::optional<int64_t> cpu_time_of(HANDLE thread) {
  nt::ThreadTimes times{};
  if (!nt::ask(thread, times) || times.ended != 0) return std::nullopt;
  return (times.kernel + times.user) * 100;
}

std::optional<int64_t> cpu_time(ThreadId thread) {
  const OwnedHandle handle = open_own_thread(thread, THREAD_QUERY_LIMITED_INFORMATION);
  return handle ? cpu_time_of(handle.get()) : std::nullopt;
}

int64_t own_cpu_time() { return cpu_time_of(GetCurrentThread()).value_or(0); }

int64_t process_cpu_time() {
  FILETIME created{}, ended{}, kernel{}, user{};
  GetProcessTimes(GetCurrentProcess(), &created, &ended, &kernel, &user);
  return to_ns(kernel) + to_ns(user);
}

int64_t tick_period() {
  DWORD adjustment = 0, period = 0;
  BOOL is_off = FALSE;
  GetSystemTimeAdjustment(&adjustment, &period, &is_off);
  return period != 0 ? int64_t{period} * 100 : kSecond / 64;
}

}  // namespace strobo::platform
