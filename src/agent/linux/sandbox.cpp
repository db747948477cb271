// SIGNAL-SAFE.
#include "agent/linux/sandbox.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <algorithm>
#include <array>

#include "agent/linux/agent.h"
#include "library/control.h"
#include "platform/linux/own_syscalls.h"
#include "platform/memory.h"

namespace strobo::agent {
namespace {

bool jumps(const sock_filter& step, uint32_t value) {
  switch (BPF_OP(step.code)) {
    case BPF_JEQ:
      return value == step.k;
    case BPF_JGT:
      return value > step.k;
    case BPF_JGE:
      return value >= step.k;
    default:
      return (value & step.k) != 0;
  }
}

// Whether the call can end the process, raise SIGSYS or, if it is essential, fail, with any arguments. Both ways are
// followed from a test of anything but the call's number and architecture; jumps only go forward, so one pass finds
// every step that is reached.
bool may_be_punished(const sock_fprog& filter, uint32_t number) {
  enum Value : uint8_t { kNumber = 1, kArchitecture = 2, kUnknown = 4 };
  const bool essential = std::ranges::count(platform::kEssentialSyscalls, number) != 0;
  std::array<uint8_t, BPF_MAXINSNS> reached_with{kUnknown};
  const auto reach = [&](size_t index, uint8_t values) {
    if (index < filter.len) reached_with[index] |= values;
  };
  for (size_t index = 0; index < filter.len; ++index) {
    const uint8_t values = reached_with[index];
    if (values == 0) continue;
    const sock_filter step = filter.filter[index];
    if (BPF_CLASS(step.code) == BPF_RET) {
      const uint32_t action = BPF_RVAL(step.code) == BPF_K ? step.k & SECCOMP_RET_ACTION_FULL : SECCOMP_RET_TRAP;
      if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && (essential || action != SECCOMP_RET_ERRNO))
        return true;
    } else if (step.code == (BPF_JMP | BPF_JA)) {
      reach(index + 1 + step.k, values);
    } else if (BPF_CLASS(step.code) == BPF_JMP) {
      if ((values & kUnknown) != 0 || BPF_SRC(step.code) == BPF_X) {
        reach(index + 1 + step.jt, values);
        reach(index + 1 + step.jf, values);
      }
      if ((values & kNumber) != 0) reach(index + 1 + (jumps(step, number) ? step.jt : step.jf), kNumber);
      if ((values & kArchitecture) != 0) {
        reach(index + 1 + (jumps(step, platform::kSeccompArchitecture) ? step.jt : step.jf), kArchitecture);
      }
    } else if (step.code == (BPF_LD | BPF_W | BPF_ABS) && step.k <= offsetof(seccomp_data, arch)) {
      reach(index + 1, step.k == offsetof(seccomp_data, nr) ? kNumber : kArchitecture);
    } else {
      reach(index + 1, kUnknown);
    }
  }
  return false;
}

bool is_readable(const sock_fprog& filter) {
  sock_filter step{};
  return filter.len > 0 && filter.len <= BPF_MAXINSNS &&
         platform::read_value(reinterpret_cast<uint64_t>(filter.filter), step) &&
         platform::read_value(reinterpret_cast<uint64_t>(filter.filter + filter.len - 1), step);
}

}  // namespace

void before_strict_seccomp() {
  if (is_sandboxed()) return;
  recorder::notice("Sampling stopped in a process that entered a seccomp sandbox which forbids Strobo's system calls.");
  yield_to_sandbox();
}

// Libraries probe the kernel with filters that are not there.
void before_seccomp_filter(uint64_t filter) {
  sock_fprog program{};
  if (is_sandboxed() || !platform::read_value(filter, program) || !is_readable(program)) return;
  const auto is_punished = [&](int number) { return may_be_punished(program, number); };
  if (std::ranges::any_of(platform::kOwnSyscalls, is_punished) ||
      std::ranges::any_of(platform::kProcessorSyscalls, is_punished) ||
      (library::is_listening() && std::ranges::any_of(platform::kControlSyscalls, is_punished))) {
    before_strict_seccomp();
  }
}

}  // namespace strobo::agent
