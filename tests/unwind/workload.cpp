// Ordinary code of many shapes for the tests to walk. It is built as a plugin, in several ways.
#include <alloca.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

volatile int sink = 3;

[[gnu::noinline]] void use(void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

[[gnu::noinline]] int leaf(int value) { return value * 3 + sink; }

[[gnu::noinline]] int tail_call(int value) { return leaf(value + sink); }

[[gnu::noinline]] int recurse(int depth) { return depth == 0 ? tail_call(1) : recurse(depth - 1) * sink + leaf(depth); }

[[gnu::noinline]] int with_alloca(int size) {
  use(alloca(size));
  return recurse(2) + sink;
}

[[gnu::noinline]] int realigned(int value) {
  alignas(128) std::array<char, 128> buffer;
  use(buffer.data());
  return with_alloca(value) + sink;
}

[[gnu::noinline]] int realigned_with_alloca(int size) {
  alignas(64) std::array<char, 64> buffer;
  use(buffer.data());
  use(alloca(size));
  return realigned(size) + sink;
}

[[gnu::noinline]] int large_frame() {
  std::array<char, 70000> buffer;
  use(buffer.data());
  return leaf(buffer[0]) + sink;
}

[[gnu::noinline]] int sum(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int total = 0;
  while (count-- > 0) total += leaf(va_arg(arguments, int));
  va_end(arguments);
  return total;
}

[[gnu::cold, gnu::noinline]] void rarely() { sink = 3; }

[[gnu::noinline]] int choose(int which) {
  switch (which) {
    case 0:
      return leaf(1) + 1;
    case 1:
      return tail_call(2);
    case 2:
      rarely();
      return leaf(sink) + sink;
    case 3:
      return sum(9, 1, 2, 3, 4, 5, 6, 7, 8, 9) + 1;
    case 4:
      return large_frame();
    default:
      return 0;
  }
}

struct Shape {
  virtual int sides() const { return leaf(0) + sink; }
};

int compare(const void* left, const void* right) {
  return leaf(*static_cast<const int*>(left)) - leaf(*static_cast<const int*>(right));
}

[[gnu::noinline]] void wait_in(int call, int descriptor, long a, long b, long c, long d, long e, long f) {
  std::array<char, 200> buffer{};
  pollfd wanted{descriptor, POLLIN, 0};
  if (call == 0) sink = static_cast<int>(read(descriptor, buffer.data(), 1));
  if (call == 1) sink = poll(&wanted, 1, -1);
  sink = static_cast<int>(a + b + c + d + e + f);
}

[[gnu::noinline]] void wait_with_large_frame(int descriptor) {
  std::array<char, 70000> buffer;
  sink = static_cast<int>(read(descriptor, buffer.data(), 1));
}

[[gnu::noinline]] void wait_with_alloca(int descriptor) {
  const size_t size = sink * 100;
  sink = static_cast<int>(read(descriptor, alloca(size), 1));
}

// `syscall` has no frame.
[[gnu::noinline]] void ask_once() {
  std::array<char, 100> buffer;
  use(buffer.data());
  sink = static_cast<int>(syscall(SYS_getppid)) * 0 + 3;
}

[[gnu::noinline]] void ask_twice() {
  syscall(SYS_getppid);
  syscall(SYS_getpid);
  sink = 3;
}

}  // namespace

extern "C" {

void realign_twice() { sink = realigned_with_alloca(sink * 40) % 2 + 3; }

void compute() {
  sink = realigned(sink * 40) % 2 + 3;
  for (int which = 0; which < 6; ++which) sink = choose(which) % 2 + 3;
  const Shape shape;
  const Shape* volatile unknown = &shape;
  sink = unknown->sides() % 2 + 3;
  std::array values = {5, 3, 9, 1, 7};
  std::sort(values.begin(), values.end(), [](int left, int right) { return leaf(left) > leaf(right); });
}

// Each first call goes through the dynamic linker, and the clock is in the vDSO.
void call_libraries() {
  std::array values = {5, 3, 9, 1, 7};
  qsort(values.data(), values.size(), sizeof(int), compare);
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  std::array<char, 64> text{};
  snprintf(text.data(), text.size(), "%d %.2f", values[0], 0.5 * sink);
  sink = static_cast<int>(strtol(text.data(), nullptr, 10) + strlen(text.data()));
}

void make_processes() {
  const pid_t forked = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (forked == 0) _exit(0);
  waitpid(forked, nullptr, 0);
  alignas(16) static std::array<char, 1 << 20> stack;
  const auto child = [](void*) { return recurse(1) * 0; };
  waitpid(clone(child, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, nullptr), nullptr, 0);
}

void make_system_calls() {
  sink = recurse(8) % 2 + 3;  // Leaves stale frames.
  for (const int call : {0, 1}) sink = call == 0 ? static_cast<int>(read(-1, nullptr, 0)) : poll(nullptr, 0, 0);
  ask_once();
  ask_twice();
  void (*volatile unknown)() = ask_once;
  unknown();
  sink = 3;
}

// Calls `function` from `depth` frames further in.
[[gnu::noinline]] void descend(int depth, void (*function)()) {
  if (depth == 0) {
    function();
  } else {
    descend(depth - 1, function);
  }
  sink = 3;
}

// Blocks until `descriptor` can be read: 0 in read, 1 in poll, 2 with a large frame, 3 after alloca.
void block(int call, int descriptor) {
  sink = recurse(40) % 2 + 3;  // Leaves stale frames where the buffers will be.
  if (call == 2) wait_with_large_frame(descriptor);
  if (call == 3) wait_with_alloca(descriptor);
  if (call < 2) wait_in(call, descriptor, sink, sink, sink, sink, sink, sink);
  sink = 3;
}
}
