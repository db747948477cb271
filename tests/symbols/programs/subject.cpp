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

// Two stubs, so that one cannot pass for its neighbour.
KEPT void print_stubs() {
  const char* stub = nullptr;
  asm("lea puts@plt(%%rip), %0" : "=r"(stub));
  print("puts_stub", stub, 0);
  asm("lea strlen@plt(%%rip), %0" : "=r"(stub));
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
