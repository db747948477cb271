// Ordinary things that a program does, of which a signal that kills by default makes trouble. Each prints "done".
//
//   exposed reset   gives every signal its default action, by the system call
//   exposed exec    blocks signals by the system call, and starts an unprofiled program, which unblocks them
//   exposed work    only computes, for a debugger to watch
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <string>

namespace {

void work() {
  for (volatile uint64_t step = 0; step < 20'000'000;) step = step + 1;
}

// Round the C library, as Go and some daemons do.
void system_call(long number, uint64_t first, const void* second) {
  register long mask_size asm("r10") = 8;
  asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(0), "r"(mask_size) : "rcx", "r11", "memory");
}

}  // namespace

int main(int argc, char** argv) {
  constexpr uint64_t kAll = ~uint64_t{0};
  const std::string what = argc == 2 ? argv[1] : "";
  if (what == "reset") {
    const std::array<uint64_t, 4> default_action{};
    for (int number = 1; number < 32; ++number) system_call(SYS_rt_sigaction, number, &default_action);
  } else if (what == "exec") {
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &kAll);
    work();
    const std::array<const char*, 3> arguments{argv[0], "work", nullptr};
    system_call(SYS_execve, reinterpret_cast<uint64_t>(argv[0]), arguments.data());
    return 1;
  } else if (what != "work") {
    return std::fputs("usage: exposed reset|exec|work\n", stderr), 2;
  }
  system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &kAll);
  work();
  std::puts("done");
}
