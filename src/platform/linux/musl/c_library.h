// What differs between C libraries, for musl. glibc/c_library.h says what each is for. SIGNAL-SAFE, as far as handlers
// reach.
#pragma once

#include <link.h>
#include <stdio_ext.h>
#include <sys/auxv.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "platform/linux/object_list.h"
#include "platform/linux/signal_names.h"
#include "platform/linux/signals.h"

// A static program has none.
extern "C" __attribute__((weak)) r_debug* _dl_debug_addr;

namespace strobo::platform {

constexpr SignalMask kLibcSignals = signal_bit(32) | signal_bit(33) | signal_bit(34);

constexpr bool kLibcUnloadsModules = false;

// The kernel puts these bytes above the arguments' pointers.
inline uint64_t main_stack_end() { return getauxval(AT_RANDOM); }

inline int install_action(int signal, const struct sigaction& action) { return sigaction(signal, &action, nullptr); }

inline const char* signal_name(int signal) { return listed_signal_name(signal); }

inline const char* error_text(int error) { return strerror(error); }

inline void aim_at_thread(sigevent& event, int32_t thread) { event.sigev_notify_thread_id = thread; }

inline const r_debug* debugger_list() { return &_dl_debug_addr != nullptr ? _dl_debug_addr : nullptr; }

inline bool is_program(const dl_phdr_info& module) {
  const r_debug* list = debugger_list();
  return list == nullptr || module.dlpi_name == list->r_map->l_name;
}

constexpr bool finds_only_relocated_objects() { return false; }

inline bool find_object(uint64_t address, uint64_t vdso, LoadedObject& object) {
  return find_listed_object(address, vdso, object);
}

inline bool has_object_at(uint64_t address, uint64_t vdso) {
  LoadedObject object;
  return find_object(address, vdso, object);
}

inline const link_map* unloadable_module_of(void* /*own*/) { return nullptr; }

inline long bytes_to_read(FILE* stream) { return static_cast<long>(__freadahead(stream)); }
inline long room_to_write(FILE* stream) {
  return __flbf(stream) != 0 ? 0 : static_cast<long>(__fbufsize(stream) - __fpending(stream));
}
inline bool has_unwritten_bytes(FILE* stream) { return __fpending(stream) != 0; }
// This one takes the stream's lock, which the call that is being watched has just had too.
inline int descriptor_of(FILE* stream) { return fileno(stream); }

}  // namespace strobo::platform
