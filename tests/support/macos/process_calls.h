// What posix/process.cpp needs from macOS.
#pragma once

#include <crt_externs.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace strobo::test {

inline bool open_pipe(std::array<int, 2>& ends) {
  return pipe(ends.data()) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}
inline char** own_environment() { return *_NSGetEnviron(); }

// A kqueue cannot watch a process that is ending already, so its end is looked for now and then.
inline int watch_exit(pid_t /*pid*/) { return -1; }
constexpr int kLongestPollMs = 10;

}  // namespace strobo::test
