// Built for other systems, and never run. Each probe leaves its label and line among the instructions.

#define KEPT __attribute__((noinline, used))
#define INLINED inline __attribute__((always_inline))
#ifdef _WIN64
#define EXPORTED extern "C" __declspec(dllexport) KEPT
#else
#define EXPORTED extern "C" __attribute__((visibility("default"))) KEPT
#endif
#define TEXT_OF(line) #line
#define MARK(label, line) ".ascii \"<<" label " " TEXT_OF(line) ">>\"\n.balign 4\n"
#define PROBE(label) asm volatile(MARK(label, __LINE__))

extern "C" void outside();
extern "C" void elsewhere();

namespace shapes {
namespace {

INLINED void innermost() { PROBE("inlined"); }

KEPT void hidden() {
  PROBE("hidden");
  outside();
  PROBE("hidden_again");
}

}  // namespace

template <typename Number>
struct Circle {
  INLINED void middle() {
    innermost();
    outside();
    PROBE("middle");
  }
  KEPT void draw();
};

template <typename Number>
void Circle<Number>::draw() {
  middle();
  PROBE("draw");
}

KEPT void overloaded(int /*number*/) {
  elsewhere();
  PROBE("int");
}

KEPT void overloaded(const char* /*text*/) {
  outside();
  PROBE("text");
}

}  // namespace shapes

EXPORTED void exported() {
  shapes::Circle<int>().draw();
  shapes::hidden();
  shapes::overloaded(1);
  shapes::overloaded("");
  PROBE("exported");
}

// These two call nothing, so Clang gives them no unwind entry for Windows.
EXPORTED void exported_leaf() { PROBE("exported_leaf"); }
static KEPT void hidden_leaf() { PROBE("hidden_leaf"); }

#ifdef _MSC_VER
// A function with a part that was moved away from it, as MSVC's optimiser makes, and a stub like ntdll's.
asm(".text\n.globl split\nsplit: push %rbx\npop %rbx\nret\n.Lsplit_end:\n"
    ".globl NtStub\nNtStub: .byte 0x4c, 0x8b, 0xd1, 0xb8, 7, 0, 0, 0\n" MARK("stub", 0) "ret\n"
    ".Lpart:" MARK("part", 0) ".Lpart_end:\n"
    ".section .xdata, \"dr\"\n.balign 4\n.Lcodes: .byte 1, 1, 1, 0, 1, 0x30, 0, 0\n"
    ".Lchain: .byte 0x21, 0, 0, 0\n.rva split, .Lsplit_end, .Lcodes\n"
    ".section .pdata, \"dr\"\n.rva split, .Lsplit_end, .Lcodes, .Lpart, .Lpart_end, .Lchain\n"
    ".section .drectve\n.ascii \" /EXPORT:split /EXPORT:NtStub\"\n.text");
#endif
