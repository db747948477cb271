// What glibc has gained since 2.28. A build for an older one uses each if it finds it at run time. SIGNAL-SAFE, as far
// as handlers reach.
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <csignal>
#include <cstdint>
#include <cstring>

#include "platform/linux/signal_names.h"

#if __GLIBC_PREREQ(2, 35)

namespace strobo::platform {

constexpr bool has_dl_find_object() { return true; }

// Without "SIG"; null if it has none.
inline const char* signal_name(int signal) { return sigabbrev_np(signal); }

// It allocates nothing. Null if there is none.
inline const char* error_text(int error) { return strerrordesc_np(error); }

inline bool gives_signal_mask(const pthread_attr_t& attributes) {
  sigset_t mask{};
  return pthread_attr_getsigmask_np(&attributes, &mask) == 0;
}

}  // namespace strobo::platform

#else

extern "C" {
struct dl_find_object {
  uint64_t dlfo_flags;
  void *dlfo_map_start, *dlfo_map_end;
  link_map* dlfo_link_map;
  void* dlfo_eh_frame;
  uint64_t reserved[7];
};
__attribute__((weak)) int _dl_find_object(void* address, dl_find_object* result) noexcept;
__attribute__((weak)) const char* strerrordesc_np(int error) noexcept;
__attribute__((weak)) int pthread_attr_getsigmask_np(const pthread_attr_t* attributes, sigset_t* mask);
}

namespace strobo::platform {

inline bool has_dl_find_object() { return &_dl_find_object != nullptr; }
inline const char* signal_name(int signal) { return listed_signal_name(signal); }
inline const char* error_text(int error) {
  return (&strerrordesc_np != nullptr ? strerrordesc_np(error) : strerror(error));
}

inline bool gives_signal_mask(const pthread_attr_t& attributes) {
  sigset_t mask{};
  return &pthread_attr_getsigmask_np != nullptr && pthread_attr_getsigmask_np(&attributes, &mask) == 0;
}

}  // namespace strobo::platform

#endif
