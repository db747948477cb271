// What differs between C libraries, for glibc. SIGNAL-SAFE, as far as handlers reach.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <csignal>
#include <cstdio>

#include "platform/linux/glibc/newer_functions.h"
#include "platform/linux/object_list.h"
#include "platform/linux/signals.h"
#include "platform/memory.h"

// Weak, so that the library names no other than the C library. It is always there.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it is only declared here.
extern "C" __attribute__((weak)) void* __libc_stack_end;

// ThreadSanitizer holds back the signals of a handler that `sigaction` has installed, until their stack has gone.
extern "C" int __sigaction(int number, const struct sigaction* action, struct sigaction* old) noexcept;

#pragma weak _r_debug
#pragma weak dladdr1

namespace strobo::platform {

// It cancels threads and changes their user with these.
constexpr SignalMask kLibcSignals = signal_bit(32) | signal_bit(33);

constexpr bool kLibcUnloadsModules = true;

// Above the main thread's first frame, and not far.
inline uint64_t main_stack_end() { return reinterpret_cast<uint64_t>(__libc_stack_end); }

inline int install_action(int signal, const struct sigaction& action) { return __sigaction(signal, &action, nullptr); }

inline void aim_at_thread(sigevent& event, int32_t thread) { event._sigev_un._tid = thread; }

// The list of modules; null or empty in a static program.
inline const r_debug* debugger_list() { return &_r_debug; }

inline bool is_program(const dl_phdr_info& module) { return module.dlpi_name[0] == '\0'; }

// _dl_find_object takes whatever lies in the loader's gaps for the loader.
inline bool may_be_in_gap(const dl_find_object& found) {
  return kLoaderHasGaps && &_r_debug != nullptr &&
         reinterpret_cast<uint64_t>(found.dlfo_map_start) == _r_debug.r_ldbase;
}

// Otherwise a module is found while the loader is still at work on it.
inline bool finds_only_relocated_objects() { return has_dl_find_object(); }

inline bool has_object_at(uint64_t address, uint64_t vdso) {
  dl_find_object found{};
  LoadedObject listed;
  if (!has_dl_find_object()) return find_listed_object(address, vdso, listed);
  return _dl_find_object(reinterpret_cast<void*>(address), &found) == 0 &&
         (!may_be_in_gap(found) || find_listed_object(address, vdso, listed));
}

inline bool find_object(uint64_t address, uint64_t vdso, LoadedObject& object) {
  dl_find_object found{};
  link_map entry{};
  if (!has_dl_find_object()) return find_listed_object(address, vdso, object);
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return false;
  if (may_be_in_gap(found)) return find_listed_object(address, vdso, object);
  if (!read_value(reinterpret_cast<uint64_t>(found.dlfo_link_map), entry)) return false;
  object = {reinterpret_cast<uint64_t>(found.dlfo_map_start), entry.l_addr, entry.l_name,
            reinterpret_cast<uint64_t>(found.dlfo_eh_frame)};
  return true;
}

// The entry of the module that holds `own`, a variable of this library's; null if there is no need to keep it loaded.
inline const link_map* unloadable_module_of(void* own) {
  const link_map* module = nullptr;
  if (dl_find_object found{}; has_dl_find_object()) {
    if (_dl_find_object(own, &found) == 0) module = found.dlfo_link_map;
  } else if (Dl_info info{}; &dladdr1 != nullptr) {
    dladdr1(own, &info, reinterpret_cast<void**>(const_cast<link_map**>(&module)), RTLD_DL_LINKMAP);
  }
  return module != nullptr && module->l_name[0] != '\0' ? module : nullptr;
}

// What a stream's buffer can serve, or holds, with no system call. They take no lock.
inline long bytes_to_read(FILE* stream) { return stream->_IO_read_end - stream->_IO_read_ptr; }
inline long room_to_write(FILE* stream) { return stream->_IO_write_end - stream->_IO_write_ptr; }
inline bool has_unwritten_bytes(FILE* stream) { return stream->_IO_write_ptr != stream->_IO_write_base; }
inline int descriptor_of(FILE* stream) { return stream->_fileno; }

}  // namespace strobo::platform
