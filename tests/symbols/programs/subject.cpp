// Prints "LABEL ADDRESS LINE" for places in its own code, with addresses as they are in its file.
#include <link.h>

#include <cstdio>

#define KEPT __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))
// What follows the call keeps it from becoming a jump.
#define PROBE(label)      \
  probe(label, __LINE__); \
  asm volatile("")

namespace {

void print(const char* label, const void* address, int line) {
  std::printf("%s %lu %d\n", label, reinterpret_cast<unsigned long>(address) - _r_debug.r_map->l_addr, line);
}

}  // namespace

KEPT void probe(const char* label, int line) {
  print(label, static_cast<char*>(__builtin_return_address(0)) - 1, line);
}

namespace shapes {
namespace {

INLINED void innermost() { PROBE("inlined"); }

KEPT void hidden() {
  PROBE("hidden");
  PROBE("hidden_again");
}

}  // namespace

template <typename Number>
struct Circle {
  INLINED void middle() { innermost(); }
  KEPT void draw();
};

template <typename Number>
void Circle<Number>::draw() {
  middle();
  PROBE("draw");
}

KEPT void overloaded(int /*number*/) { PROBE("int"); }
KEPT void overloaded(const char* /*text*/) { PROBE("text"); }

}  // namespace shapes

extern "C" KEPT void exported() { PROBE("exported"); }

// A linker that discards this leaves its debug information at address 0, from where it covers all the rest.
INLINED void filler() { asm volatile(".skip 0x8000, 0x90"); }
void discarded() { filler(); }

extern "C" void sizeless();
asm(".pushsection .text.sizeless, \"ax\"\n.globl sizeless\nsizeless: nop\nnop\nret\n.popsection");

#ifdef __aarch64__
// Only a branch can name a stub, so this reads one that is never taken.
#define FIND_STUB(name, stub) \
  asm("b 2f\n 1: b " name "\n 2: adr %0, 1b\n ldr w9, [%0]\n sbfiz x9, x9, 2, 26\n add %0, %0, x9" : "=r"(stub)::"x9")
#else
#define FIND_STUB(name, stub) asm("lea " name "@plt(%%rip), %0" : "=r"(stub))
#endif

// Two stubs, so that one cannot pass for its neighbour.
KEPT void print_stubs() {
  const char* stub = nullptr;
  FIND_STUB("puts", stub);
  print("puts_stub", stub, 0);
  FIND_STUB("strlen", stub);
  print("strlen_stub", stub, 0);
}

int main() {
  shapes::Circle<int>().draw();
  shapes::hidden();
  shapes::overloaded(1);
  shapes::overloaded("");
  exported();
  print("sizeless", reinterpret_cast<const char*>(sizeless) + 1, 0);
  print_stubs();
  return 0;
}
