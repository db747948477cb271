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
template <typename Status>
int without_own_threads(int result, const char* path, Status* status) {
  constexpr size_t kLinksWithOneThread = 3;
  if (result == 0 && status->st_size == 0 && S_ISDIR(status->st_mode) && status->st_nlink > kLinksWithOneThread &&
      path != nullptr && names_own_threads(path) && is_in_charge()) {
    status->st_nlink -= std::min<size_t>(own_thread_count(), status->st_nlink - kLinksWithOneThread);
  }
  return result;
}

}  // namespace

STROBO_INTERPOSE(int, fstatat, int folder, const char* path, struct stat* status, int flags) {
  return without_own_threads(libc().fstatat(folder, path, status, flags), path, status);
}

STROBO_INTERPOSE(int, fstatat64, int folder, const char* path, struct stat64* status, int flags) {
  return without_own_threads(libc().fstatat64(folder, path, status, flags), path, status);
}

// For programs that were built for glibc before 2.33.
STROBO_INTERPOSE(int, __fxstatat, int version, int folder, const char* path, struct stat* status, int flags) {
  return without_own_threads(libc().__fxstatat(version, folder, path, status, flags), path, status);
}

STROBO_INTERPOSE(int, __fxstatat64, int version, int folder, const char* path, struct stat64* status, int flags) {
  return without_own_threads(libc().__fxstatat64(version, folder, path, status, flags), path, status);
}

}  // namespace strobo::agent
