// What posix/process.cpp needs from Linux.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace strobo::test {

inline bool open_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC) == 0; }
inline char** own_environment() { return environ; }

// A descriptor that is readable once the process has ended.
inline int watch_exit(pid_t pid) { return static_cast<int>(syscall(SYS_pidfd_open, pid, 0)); }
constexpr int kLongestPollMs = INT_MAX;

}  // namespace strobo::test
