// windows.h, and what it lacks. SIGNAL-SAFE: the Nt functions take no lock, and leave the last error alone.
#pragma once

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <cstdint>

namespace strobo::platform {

inline HANDLE handle_of(intptr_t number) { return reinterpret_cast<HANDLE>(number); }
inline intptr_t number_of(HANDLE handle) { return reinterpret_cast<intptr_t>(handle); }

// Nanoseconds, from Windows' units of a hundred.
inline int64_t to_ns(FILETIME time) { return (int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) * 100; }

inline int64_t to_unix_time(FILETIME time) {
  constexpr int64_t kUnitsBefore1970 = 116'444'736'000'000'000;
  return ((int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) - kUnitsBefore1970) * 100;
}

// Null if the module is not loaded, or lacks it.
template <typename Function>
Function* system_function(const wchar_t* module, const char* name) {
  const HMODULE loaded = GetModuleHandleW(module);
  return loaded != nullptr ? reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(loaded, name)))
                           : nullptr;
}

// Closes its handle. Both of Windows' values for no handle become null.
class OwnedHandle {
 public:
  OwnedHandle() = default;
  explicit OwnedHandle(HANDLE handle) : handle_(handle != INVALID_HANDLE_VALUE ? handle : nullptr) {}
  OwnedHandle(OwnedHandle&& other) noexcept : handle_(other.release()) {}
  OwnedHandle& operator=(OwnedHandle&& other) noexcept {
    const OwnedHandle before(handle_);
    handle_ = other.release();
    return *this;
  }
  ~OwnedHandle() {
    if (handle_ != nullptr) CloseHandle(handle_);
  }

  explicit operator bool() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }
  HANDLE release() {
    HANDLE handle = handle_;
    handle_ = nullptr;
    return handle;
  }

 private:
  HANDLE handle_ = nullptr;
};

}  // namespace strobo::platform
