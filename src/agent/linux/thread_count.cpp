// Chromium and what is built on it count the links of /proc/self/task, and end a process that has a thread too many.
// So that count leaves Strobo's threads out. SIGNAL-SAFE.
#include <algorithm>
#include <string_view>

#include "agent/linux/agent.h"
#include "agent/linux/libc.h"

namespace strobo::agent {
namespace {

bool names_own_threads(std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  return path == "self/task" || path == "/proc/self/task";
}

// The path is known to be readable only after a call that succeeded.
template <typename Status, typename Call>
int without_own_threads(const char* path, Status* status, Call call) {
  constexpr size_t kLinksWithOneThread = 3;
  const int result = call();
  if (result != 0 || status->st_nlink <= kLinksWithOneThread || path == nullptr || !names_own_threads(path) ||
      status->st_size != 0 || !is_in_charge())
    return result;
  // One of Strobo's may start or end meanwhile.
  const size_t before = own_thread_count();
  if (call() != 0) return -1;
  status->st_nlink -= std::min<size_t>(std::max(before, own_thread_count()), status->st_nlink - kLinksWithOneThread);
  return 0;
}

}  // namespace

STROBO_INTERPOSE(int, fstatat, int folder, const char* path, struct stat* status, int flags) {
  return without_own_threads(path, status, [&] { return libc().fstatat(folder, path, status, flags); });
}

STROBO_INTERPOSE(int, fstatat64, int folder, const char* path, struct stat64* status, int flags) {
  return without_own_threads(path, status, [&] { return libc().fstatat64(folder, path, status, flags); });
}

// For programs that were built for glibc before 2.33.
STROBO_INTERPOSE(int, __fxstatat, int version, int folder, const char* path, struct stat* status, int flags) {
  return without_own_threads(path, status, [&] { return libc().__fxstatat(version, folder, path, status, flags); });
}

STROBO_INTERPOSE(int, __fxstatat64, int version, int folder, const char* path, struct stat64* status, int flags) {
  return without_own_threads(path, status, [&] { return libc().__fxstatat64(version, folder, path, status, flags); });
}

}  // namespace strobo::agent
