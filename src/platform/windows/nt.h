// The functions of ntdll.dll that Strobo needs. SIGNAL-SAFE, except those of the loader.
#pragma once

#include "platform/windows/system.h"

// NOLINTBEGIN(readability-identifier-naming): Windows has named them.
extern "C" {
LONG NTAPI NtQueryInformationThread(HANDLE thread, ULONG kind, void* answer, ULONG size, ULONG* needed);
LONG NTAPI NtSetInformationThread(HANDLE thread, ULONG kind, const void* value, ULONG size);
LONG NTAPI NtQueryInformationProcess(HANDLE process, ULONG kind, void* answer, ULONG size, ULONG* needed);
LONG NTAPI NtGetNextThread(HANDLE process, HANDLE after, ACCESS_MASK rights, ULONG attributes, ULONG flags,
                           HANDLE* next);
LONG NTAPI NtQueueApcThread(HANDLE thread, void* function, void* first, void* second, void* third);
LONG NTAPI NtQueryVirtualMemory(HANDLE process, const void* address, ULONG kind, void* answer, SIZE_T size,
                                SIZE_T* needed);
LONG NTAPI NtReadVirtualMemory(HANDLE process, const void* address, void* out, SIZE_T size, SIZE_T* copied);
LONG NTAPI NtOpenProcessToken(HANDLE process, ACCESS_MASK rights, HANDLE* token);
LONG NTAPI NtQueryInformationToken(HANDLE token, ULONG kind, void* answer, ULONG size, ULONG* needed);
BOOLEAN NTAPI RtlDllShutdownInProgress();
BOOL NTAPI RtlIsCriticalSectionLockedByThread(CRITICAL_SECTION* section);

LONG NTAPI LdrEnumerateLoadedModules(void* unused, void(NTAPI* visit)(void* entry, void* context, BOOLEAN* stop),
                                     void* context);
}
// NOLINTEND(readability-identifier-naming)

namespace strobo::platform::nt {

struct Text {
  USHORT size;  // In bytes, as is the next.
  USHORT capacity;
  wchar_t* letters;
};

struct ThreadBasics {
  static constexpr ULONG kKind = 0;
  LONG exit_status;
  uint64_t teb;
  uint64_t process, thread;
  uint64_t affinity;
  LONG priority, base_priority;
};

// In units of 100 ns.
struct ThreadTimes {
  static constexpr ULONG kKind = 1;
  int64_t created, ended, kernel, user;
};

struct ThreadStart {
  static constexpr ULONG kKind = 9;
  void* function;
};

constexpr ULONG kThreadName = 38;

// Since Windows 10.
struct ThreadScheduling {
  static constexpr ULONG kKind = 40, kWaiting = 5;
  int64_t kernel, user, created;
  ULONG waited;
  void* start;
  uint64_t process, thread;
  LONG priority, base_priority;
  ULONG switches, state, wait_reason;
};

template <typename Answer>
bool ask(HANDLE thread, Answer& answer) {
  return NtQueryInformationThread(thread, Answer::kKind, &answer, sizeof answer, nullptr) >= 0;
}

// The run of like pages from `address` on.
inline bool query_pages(uint64_t address, MEMORY_BASIC_INFORMATION& pages) {
  return NtQueryVirtualMemory(GetCurrentProcess(), reinterpret_cast<void*>(address), 0, &pages, sizeof pages,
                              nullptr) >= 0;
}

inline uint64_t end_of(const MEMORY_BASIC_INFORMATION& pages) {
  return reinterpret_cast<uint64_t>(pages.BaseAddress) + pages.RegionSize;
}

// To touch a guard page would use it up, and the stack above it could then not grow.
inline bool can_read(const MEMORY_BASIC_INFORMATION& pages) {
  return pages.State == MEM_COMMIT && (pages.Protect & (PAGE_GUARD | PAGE_NOACCESS | PAGE_EXECUTE)) == 0;
}

}  // namespace strobo::platform::nt
