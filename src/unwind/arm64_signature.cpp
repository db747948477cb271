// SIGNAL-SAFE.
#include "unwind/processor.h"

namespace strobo::unwind::arm64 {

// A signature's width depends on the size of the address space, so the processor is asked to strip one of all ones.
uint64_t address_mask() {
  constexpr uint64_t kKernelHalf = uint64_t{1} << 55;
  uint64_t mask = ~kKernelHalf;
  // xpaclri, which does nothing where there is no pointer authentication.
  asm("mov x30, %0\n\thint 7\n\tmov %0, x30" : "+r"(mask) : : "x30");
  return mask;
}

}  // namespace strobo::unwind::arm64
