/* Code of many shapes that needs no library, to be built as PE and as Mach-O. `run` is its only entry. */
#include <stddef.h>

#define APART __attribute__((noinline))

/* Each format's assembly has these. `imported` calls or is the test's own function, through a slot. */
void imported(void);
void unusual_frames(void (*callback)(void));
void frame_in_saved_register(void (*callback)(void));
extern void (*callback_slot)(void);

static volatile int sink = 3;

APART static void use(void* memory) { __asm__ volatile("" : : "r"(memory) : "memory"); }

APART static int leaf(int value) { return value * 3 + sink; }

APART static int leaf_with_a_frame(int value) {
  volatile int values[40];
  for (int i = 0; i < 3; ++i) values[i * sink] = value;
  return values[0];
}

APART static int tail_call(int value) { return leaf(value + sink); }

APART static int recurse(int depth) { return depth == 0 ? tail_call(1) : recurse(depth - 1) * sink + leaf(depth); }

APART static int many_registers(int value) {
  const int a = leaf(value), b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d), f = leaf(e);
  imported();
  return (recurse(1) + a) ^ (b * c) ^ (d * e) ^ f;
}

APART static double vector_registers(double value) {
  const double a = value * sink, b = value + sink;
  return leaf(1) * a + b;
}

APART static int with_alloca(int size) {
  use(__builtin_alloca((size_t)size));
  return many_registers(2) + sink;
}

APART static int realigned(int value) {
  _Alignas(128) char buffer[128];
  use(buffer);
  return with_alloca(value) + sink;
}

APART static int large_frame(void) {
  char buffer[70000];
  use(buffer);
  return leaf_with_a_frame(sink) + sink;
}

/* It makes its frame only on the slow path, and ends in a jump to a function that makes another. */
APART static int late_frame(int value) {
  if (__builtin_expect(value == 0, 1)) return sink;
  sink = leaf(value) % 2 + 3;
  return many_registers(value);
}

APART static int through_pointer(int (*function)(int)) {
  sink = leaf(0) % 2 + 3;
  return function(sink);
}

__attribute__((cold)) APART static void rarely(void) { sink = 3; }

APART static int choose(int which) {
  int (*volatile unknown)(int) = recurse;
  switch (which) {
    case 0:
      return late_frame(sink - sink) + late_frame(sink);
    case 1:
      return tail_call(2);
    case 2:
      rarely();
      return leaf(sink) + sink;
    case 3:
      return through_pointer(unknown) + 1;
    case 4:
      return large_frame();
    case 5:
      return (int)vector_registers(sink);
    default:
      return realigned(sink * 2000);
  }
}

APART static void save_registers(void) { sink = many_registers(1) % 2 + 3; }

void run(int which, void (*callback)(void)) {
  callback_slot = callback;
  if (which == 0) {
    for (int i = 0; i < sink * 0 + 7; ++i) sink = choose(i) % 2 + 3;
    unusual_frames(save_registers);
  } else {
    frame_in_saved_register(save_registers);
  }
  sink = 3;
}
