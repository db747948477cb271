// What the files of platform/posix that run in the profiled process need from Linux. Their own marks say what must be
// SIGNAL-SAFE.
#pragma once

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "c_library.h"
#include "platform/linux/dynamic_symbols.h"
#include "platform/linux/own_thread_start.h"
#include "platform/linux/signals.h"

namespace strobo::platform {

// Writes without raising a signal. Linux sends that of a failed write to the writing thread.
class QuietWriter {
 public:
  explicit QuietWriter(int file) : file_(file), before_(change_signal_mask(SIG_BLOCK, kSignals)) {
    sys(SYS_rt_sigpending, &pending_, sizeof pending_);
  }
  QuietWriter(const QuietWriter&) = delete;
  QuietWriter& operator=(const QuietWriter&) = delete;
  ~QuietWriter() { change_signal_mask(SIG_UNBLOCK, kSignals & ~before_); }

  ssize_t write(std::span<const uint8_t> bytes) const { return ::write(file_, bytes.data(), bytes.size()); }

  int swallow(int error) const {
    const SignalMask raised = signal_bit(error == EPIPE ? SIGPIPE : SIGXFSZ) & ~pending_;
    const timespec no_wait{};
    if (error == EPIPE || error == EFBIG) sys(SYS_rt_sigtimedwait, &raised, nullptr, &no_wait, sizeof raised);
    return error;
  }

 private:
  static constexpr SignalMask kSignals = signal_bit(SIGPIPE) | signal_bit(SIGXFSZ);
  int file_;
  SignalMask before_;
  SignalMask pending_ = 0;
};

inline int64_t modified_at(const struct stat& status) { return to_ns(status.st_mtim); }

// Returns its size with the zero, or 0.
inline size_t read_working_folder(std::span<char> out) { return std::max(sys(SYS_getcwd, out.data(), out.size()), 0L); }

inline char* const* own_environment() { return environ; }

// Besides faults. Under the agent, SIGSTKFLT stands for the sampling signal.
inline SignalMask signals_never_held() { return kLibcSignals | signal_bit(SIGSTKFLT) | signal_bit(sampling_signal()); }

inline int create_own_thread(pthread_t& handle, void* (*entry)(void*), void* argument) {
  return pthread_create(&handle, nullptr, entry, argument);
}

}  // namespace strobo::platform
