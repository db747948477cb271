#include "agent/linux/next_definition.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/syscall.h>

#include <cstring>
#include <string_view>

#include "agent/linux/libc.h"
#include "versions.h"

namespace strobo::agent {
namespace {

bool glibc_is_before(const char* version) {
  return strverscmp(gnu_get_libc_version(), version + std::string_view("GLIBC_").size()) < 0;
}

// A program that looks for a function finds the agent's, so it must work where the C library has none.
template <long kNumber>
int by_system_call(long a, long b, long c, long d, long e) {
  constexpr long kMaskBytes = 8;  // For epoll_pwait2.
  return static_cast<int>(libc().syscall(kNumber, a, b, c, d, e, kMaskBytes));
}

void* stand_in_for(std::string_view name) {
  decltype(&by_system_call<0>) function = nullptr;
  if (name == "tgkill" && glibc_is_before("GLIBC_2.30")) function = by_system_call<SYS_tgkill>;
  if (name.starts_with("fstatat") && glibc_is_before("GLIBC_2.33")) function = by_system_call<SYS_newfstatat>;
  if (name == "execveat" && glibc_is_before("GLIBC_2.34")) function = by_system_call<SYS_execveat>;
  if (name == "epoll_pwait2" && glibc_is_before("GLIBC_2.35")) function = by_system_call<SYS_epoll_pwait2>;
  return reinterpret_cast<void*>(function);
}

}  // namespace

void* find_next_definition(const char* name) {
  if (void* stand_in = stand_in_for(name)) return stand_in;
  // Some releases have these only for old programs, where `dlsym` does not find them.
  if (std::string_view(name).starts_with("__fxstatat")) return dlvsym(RTLD_NEXT, name, kFxstatatVersion);
  void* found = dlsym(RTLD_NEXT, name);
  // Until 2.36 that gives the first version. One of another library, such as a sanitizer's, is kept.
  for (const Renewed& function : kRenewedFunctions) {
    if (std::string_view(name) != function.name || glibc_is_before(function.version)) continue;
    if (found == dlvsym(RTLD_NEXT, name, kFirstVersion)) return dlvsym(RTLD_NEXT, name, function.version);
  }
  return found;
}

}  // namespace strobo::agent
