// Built with -finstrument-functions. It prints how often each of its functions was called.
#include <pthread.h>
#include <sched.h>

#include <csetjmp>
#include <cstring>

#include "subject.h"

namespace {

enum Function : uint8_t {
  kLeaf,
  kRecurse,
  kThrow,
  kRelay,
  kCatch,
  kJump,
  kLand,
  kCompare,
  kSleep,
  kInlined,
  kFunctions
};
const char* const kNames[kFunctions] = {
    "leaf",   "recurse", "thrower", "relay",   "catcher",
    "jumper", "lander",  "compare", "sleeper", "inlined"};  // NOLINT(*-c-arrays): std::array's members would be traced.
long counts[kFunctions];                                    // NOLINT(*-c-arrays)
thread_local std::jmp_buf landing;

UNTRACED void count(Function function) { __atomic_fetch_add(&counts[function], 1, __ATOMIC_RELAXED); }

}  // namespace

extern "C" inline __attribute__((always_inline)) void inlined() { count(kInlined); }

KEPT void leaf() { count(kLeaf); }

KEPT void recurse(int depth) {
  count(kRecurse);
  depth == 0 ? leaf() : recurse(depth - 1);
  inlined();
}

KEPT void thrower() {
  count(kThrow);
  throw 1;
}

KEPT void relay() {
  count(kRelay);
  thrower();
}

KEPT void catcher() {
  count(kCatch);
  try {
    relay();
  } catch (int) {
    leaf();
  }
}

KEPT void jumper(int depth) {
  count(kJump);
  if (depth == 0) std::longjmp(landing, 1);
  if (depth > 0) jumper(depth - 1);
}

KEPT void lander() {
  count(kLand);
  if (setjmp(landing) == 0) jumper(2);
  leaf();
}

KEPT int compare(const void* a, const void* b) {
  count(kCompare);
  return *static_cast<const char*>(a) - *static_cast<const char*>(b);
}

KEPT void sleeper() {
  count(kSleep);
  nap(50);
}

KEPT void* rounds(void* total) {
  for (long round = 0; round < *static_cast<long*>(total); ++round) {
    recurse(3);
    catcher();
    lander();
    char letters[] = "profiler";  // NOLINT(*-c-arrays)
    std::qsort(letters, sizeof letters, 1, compare);
  }
  return nullptr;
}

KEPT strobo_profiler* start_inside(const char* how) {
  strobo_trace_options options = STROBO_TRACE_DEFAULTS;
  if (std::strcmp(how, "stream") == 0) options.stream = create_file("saved.strobo");
  strobo_profiler* profiler = make_profiler(nullptr, 256 << 10);
  check(strobo_profiler_start_trace(profiler, &options, &error));
  leaf();
  return profiler;
}

int waiting, may_go;

KEPT void* waiter(void* /*unused*/) {
  check(strobo_thread_register("at once", &error));
  __atomic_fetch_add(&waiting, 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(&may_go, __ATOMIC_SEQ_CST) == 0) {
  }
  leaf();
  return nullptr;
}

// Two threads walk their stacks at the same moment, through modules that have not been recorded yet.
UNTRACED void begin_at_once() {
  pthread_t first{}, second{};
  pthread_create(&first, nullptr, waiter, nullptr);
  pthread_create(&second, nullptr, waiter, nullptr);
  while (__atomic_load_n(&waiting, __ATOMIC_SEQ_CST) < 2) sched_yield();
  strobo_profiler* profiler = make_profiler(nullptr);
  check(strobo_profiler_start_trace(profiler, nullptr, &error));
  strobo_trace_exit(0);  // A trace's first event measures the cost of one, which would hold that thread back.
  __atomic_store_n(&may_go, 1, __ATOMIC_SEQ_CST);
  pthread_join(first, nullptr);
  pthread_join(second, nullptr);
  stop_and_save(profiler);
}

// traced ROUNDS [buffer|stream|both|at-once]
int main(int words, char** word) {
  if (words > 2 && std::strcmp(word[2], "at-once") == 0) {
    begin_at_once();
    return 0;
  }
  long total = std::strtol(word[1], nullptr, 10);
  strobo_profiler* profiler = words > 2 ? start_inside(word[2]) : nullptr;
  pthread_t other{};
  pthread_create(&other, nullptr, rounds, &total);
  rounds(&total);
  pthread_join(other, nullptr);
  sleeper();
  for (int i = 0; i < kFunctions; ++i) std::printf("%s %ld\n", kNames[i], counts[i]);
  if (profiler == nullptr) return 0;

  check(strobo_profiler_stop(profiler, &error));
  if (std::strcmp(word[2], "stream") != 0) check(strobo_profiler_save(profiler, "saved.strobo", 0, &error));
  if (std::strcmp(word[2], "both") == 0) {
    rounds(&total);
    stop_and_save(started(profiler), "sampled.strobo");
  }
}
