// What Strobo knows of Windows' loader. The helper never takes its lock: the holder may be waiting for the helper.
#pragma once

#include <array>
#include <cstdint>

#include "platform/windows/system.h"

namespace strobo::platform {

constexpr uint64_t kPebLockInPeb = 0x38, kLoaderLockInPeb = 0x110;

inline CRITICAL_SECTION* process_lock(uint64_t place_in_peb) {
  constexpr unsigned long kPebInTeb = 0x60;
  return *reinterpret_cast<CRITICAL_SECTION**>(__readgsqword(kPebInTeb) + place_in_peb);
}

// Until then, the next three know nothing. It may be repeated.
void watch_loader();

// It came with the program, or is this code's own.
bool is_permanent(uint64_t base);

// ntdll.dll and, once it is loaded, win32u.dll.
std::array<const void*, 2> system_call_modules();

// It takes one function, which is called under the loader's lock for each DLL that is loaded from now on.
void on_module_loaded(void (*loaded)(void* base));

// Calls visit(base, context) for each module, under the loader's lock.
void for_each_module(void (*visit)(void* base, void* context), void* context);

// Whether the calling thread is inside DllMain or the like. No thread can start or end until it has left.
bool holds_loader_lock();

// The module that holds this code.
HMODULE own_module();

// Calls `function` on this thread once the loader has started the process, before the program's entry point.
void after_process_start(void (*function)());

// ExitProcess ends all other threads. If the helper had suspended the caller just then, nobody would resume it.
// So after watch_exit(), ExitProcess first calls end_suspensions(), which waits for the one in progress.
void watch_exit();
void end_suspensions();

// For an exit that goes round that hook: whether the locks that it takes first are held. SIGNAL-SAFE.
inline bool may_be_exiting() {
  return process_lock(kLoaderLockInPeb)->OwningThread != nullptr &&
         process_lock(kPebLockInPeb)->OwningThread != nullptr;
}

// What the program has given to ExitProcess, if that was seen.
UINT exit_code();

}  // namespace strobo::platform
