// Long vectors make a signal's frame several times larger, and give it a part that the kernel finds by its address.
#include <string.h>
#include <sys/prctl.h>

#include "../case.h"

enum { kLongestVector = 256, kStackSize = 64 << 10 };

static char* signal_stack;

static void clear_vector(int number, siginfo_t* info, void* context) {
  CHECK((size_t)((char*)context - signal_stack) < kStackSize);
  __asm__ volatile(".arch_extension sve\n mov z20.b, 0" ::: "v20");
  ((ucontext_t*)context)->uc_mcontext.pc += 4;
}

// A system call would drop the upper part of the register, so the signal comes from a fault.
CASE(long_vectors_survive_handlers_and_samples) {
  const int chosen = prctl(PR_SVE_SET_VL, kLongestVector);
  if (chosen < 0) skip("this CPU has no SVE");
  signal_stack = map_guarded(kStackSize);
  CHECK(sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = kStackSize}, NULL) == 0);
  set_handler(SIGILL, clear_vector, SA_ONSTACK);
  char before[kLongestVector];
  memset(before, 'v', sizeof before);
  REPEAT_FOR_MS(200) {
    char after[kLongestVector] = {0};
    long left = 20000;
    __asm__ volatile(".arch_extension sve\n ldr z20, [%1]\n udf 0\n 1: subs %0, %0, 1\n b.ne 1b\n str z20, [%2]"
                     : "+r"(left)
                     : "r"(before), "r"(after)
                     : "v20", "cc", "memory");
    CHECK(memcmp(before, after, chosen & PR_SVE_VL_LEN_MASK) == 0);
  }
}
