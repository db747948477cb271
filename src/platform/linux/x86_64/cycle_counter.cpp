#include "platform/cycle_counter.h"

#include <cpuid.h>
#include <sys/prctl.h>

namespace strobo::platform {

bool cycles_are_steady() {
  constexpr unsigned kPowerLeaf = 0x80000007, kInvariant = 1 << 8;
  unsigned unused = 0, flags = 0;
  int access = 0;
  return __get_cpuid(kPowerLeaf, &unused, &unused, &unused, &flags) != 0 && (flags & kInvariant) != 0 &&
         prctl(PR_GET_TSC, &access) == 0 && access == PR_TSC_ENABLE;
}

}  // namespace strobo::platform
