// Spends CPU time in a known function on two threads, and sleeps in another.
#include <pthread.h>

#include <ctime>

namespace spinner {

inline __attribute__((always_inline)) void mix(volatile unsigned& value) {
  for (int i = 0; i < 100'000; ++i) value = value * 31 + 7;  // The hot line.
}

__attribute__((noinline)) void* spin(void* /*unused*/) {
  volatile unsigned value = 0;
  for (timespec used{}; used.tv_sec == 0 && used.tv_nsec < 200'000'000; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used)) {
    mix(value);
  }
  return nullptr;
}

}  // namespace spinner

int main() {
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, spinner::spin, nullptr) != 0) return 1;
  pthread_setname_np(thread, "second");
  spinner::spin(nullptr);
  const timespec nap{0, 100'000'000};
  nanosleep(&nap, nullptr);
  return pthread_join(thread, nullptr);
}
