// What the files of platform/posix that run in the profiled process need from macOS.
#pragma once

#include <crt_externs.h>
#include <pthread.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdint>
#include <cstring>
#include <span>

namespace strobo::platform {

using SignalMask = uint64_t;
constexpr SignalMask signal_bit(int signal) { return SignalMask{1} << (signal - 1); }
constexpr SignalMask kLibcSignals = 0;

// Besides faults.
inline SignalMask signals_never_held() { return signal_bit(SIGTRAP); }

// Returns the calling thread's mask as it was. `sigprocmask` would change that of every thread. SIGNAL-SAFE.
inline SignalMask change_signal_mask(int how, SignalMask mask) {
  const auto set = static_cast<sigset_t>(mask);
  sigset_t before = 0;
  pthread_sigmask(how, &set, &before);
  return before;
}

// Writes without raising a signal. macOS sends that of a failed write to the whole process, so no mask would help.
class QuietWriter {
 public:
  explicit QuietWriter(int file);
  ~QuietWriter();
  QuietWriter(const QuietWriter&) = delete;
  QuietWriter& operator=(const QuietWriter&) = delete;

  ssize_t write(std::span<const uint8_t> bytes) const;
  static int swallow(int error) { return error; }

 private:
  int file_;
  bool was_loud_;
};

// Null if there is none.
const char* error_text(int error);

inline int64_t modified_at(const struct stat& status) {
  return status.st_mtimespec.tv_sec * 1'000'000'000 + status.st_mtimespec.tv_nsec;
}

// Returns its size with the zero, or 0. SIGNAL-SAFE.
size_t read_working_folder(std::span<char> out);

inline char* const* own_environment() { return *_NSGetEnviron(); }

// Whether a loaded image exports it. False once the process has a second thread, which could hold dyld's lock.
bool is_defined(const char* name);

int create_own_thread(pthread_t& handle, void* (*entry)(void*), void* argument);
void settle_in(const char* name);

// All threads share their descriptors here, so it replaces each by a copy. If it fails, it changes none.
bool leave_shared_descriptors(std::span<intptr_t> passed);

}  // namespace strobo::platform
