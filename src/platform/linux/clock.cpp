// SIGNAL-SAFE, except prepare_clock.
#include "platform/clock.h"

#include <elf.h>
#include <sys/auxv.h>
#include <span>
#include <string_view>

#include "platform/linux/syscall.h"

namespace strobo::platform {
namespace {

using GetTime = int (*)(clockid_t, timespec*);

// A reader that finds none yet asks the kernel.
std::atomic<GetTime> vdso_get_time{nullptr};

template <typename Value>
const Value* at(uint64_t address) {
  return reinterpret_cast<const Value*>(address);
}

// The C library's clock_gettime may be a sanitizer's or libfaketime's, and neither may run in a handler.
uint64_t find_vdso_function(std::string_view name) {
  const uint64_t base = getauxval(AT_SYSINFO_EHDR);
  if (base == 0) return 0;
  const auto& header = *at<Elf64_Ehdr>(base);
  const std::span sections(at<Elf64_Shdr>(base + header.e_shoff), header.e_shnum);
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_DYNSYM) continue;
    const char* names = at<char>(base + sections[table.sh_link].sh_offset);
    for (const Elf64_Sym& symbol :
         std::span(at<Elf64_Sym>(base + table.sh_offset), table.sh_size / sizeof(Elf64_Sym))) {
      if (name == names + symbol.st_name) return base + symbol.st_value - (table.sh_addr - table.sh_offset);
    }
  }
  return 0;
}

}  // namespace

void prepare_clock() { vdso_get_time = reinterpret_cast<GetTime>(find_vdso_function(kVdsoGetTime)); }

int64_t now() {
  timespec time{};
  if (const GetTime get_time = vdso_get_time.load(std::memory_order_relaxed)) {
    get_time(CLOCK_MONOTONIC, &time);
  } else {
    sys(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
  }
  return to_ns(time);
}

int64_t unix_time() {
  timespec time{};
  sys(SYS_clock_gettime, CLOCK_REALTIME, &time);
  return to_ns(time);
}

std::optional<int64_t> cpu_time(ThreadId thread) {
  timespec time{};
  // A clock's id has no room for a larger one's upper bits, and would be another thread's.
  constexpr ThreadId kHighestId = 1 << 22;
  if (thread > kHighestId || sys(SYS_clock_gettime, thread_cpu_clock(thread), &time) != 0) return std::nullopt;
  return to_ns(time);
}

int64_t own_cpu_time() { return cpu_time(0).value_or(0); }

int64_t process_cpu_time() {
  timespec time{};
  sys(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &time);
  return to_ns(time);
}

int64_t tick_period() {
  timespec period{};
  return sys(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &period) == 0 ? to_ns(period) : 10 * kMillisecond;
}

}  // namespace strobo::platform
