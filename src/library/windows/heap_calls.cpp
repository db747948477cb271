// Hooks for Windows' heaps. Every C library's `malloc` is built on them, whether it is a DLL or linked in.
#include <array>

#include "library/heap_counting.h"
#include "platform/library_thread.h"
#include "platform/redirection.h"
#include "platform/windows/own_threads.h"
#include "platform/windows/pe_image.h"
#include "platform/windows/registers.h"

namespace strobo::library {
namespace {

// Each is written once, before its hook can be called.
void *next_allocate = nullptr, *next_resize = nullptr, *next_free = nullptr;
constinit std::array<std::atomic<HMODULE>, 3> c_libraries{};

bool is_wanted() { return is_counting_heap() && !platform::is_library_thread(); }

// The stack is to end at the program's function, not at the `malloc` that it has called.
[[gnu::noinline]] uintptr_t outside_c_library(uintptr_t caller) {
  const auto is_inside = [](uint64_t address) {
    return std::ranges::any_of(c_libraries,
                               [&](const auto& each) { return platform::PeImage(each.load()).contains(address); });
  };
  CONTEXT context;
  RtlCaptureContext(&context);
  while (context.Rsp < caller || is_inside(context.Rip)) {
    if (!platform::step_to_caller(context)) return caller;
  }
  return context.Rsp;
}

void note_block(const void* block, size_t size, uintptr_t caller) {
  if (block == nullptr) return;
  count_heap_event<recorder::HeapCounts::kAllocations>(size);
  if (passes_unpicked(format::Heap::kNative, size)) return;
  const platform::Uncancelled keeps_last_error;
  pick_allocation(format::Heap::kNative, block, size, outside_c_library(caller));
}

void note_release(std::optional<uint64_t> watched) {
  if (is_wanted()) count_heap_event<recorder::HeapCounts::kFrees>(0);
  if (!watched) return;
  const platform::Uncancelled keeps_last_error;
  record_release(*watched);
}

void* WINAPI allocate(HANDLE heap, DWORD flags, SIZE_T size) {
  void* block = reinterpret_cast<decltype(&HeapAlloc)>(next_allocate)(heap, flags, size);
  if (is_wanted()) note_block(block, size, STROBO_CALLERS_SP());
  return block;
}

void* WINAPI resize(HANDLE heap, DWORD flags, void* old, SIZE_T size) {
  const HeapKey key = heap_key(format::Heap::kNative, old);
  const std::optional<uint64_t> watched = stop_watching(key);
  void* block = reinterpret_cast<decltype(&HeapReAlloc)>(next_resize)(heap, flags, old, size);
  if (block != nullptr || (watched && !watched_objects.add(key, *watched))) note_release(watched);
  if (is_wanted()) note_block(block, size, STROBO_CALLERS_SP());
  return block;
}

BOOL WINAPI release(HANDLE heap, DWORD flags, void* block) {
  if (block != nullptr) note_release(stop_watching(heap_key(format::Heap::kNative, block)));
  return reinterpret_cast<decltype(&HeapFree)>(next_free)(heap, flags, block);
}

}  // namespace

bool hook_heap_calls() {
  for (size_t index = 0; const wchar_t* name : {L"ucrtbase.dll", L"ucrtbased.dll", L"msvcrt.dll"}) {
    if (HMODULE pinned = nullptr; GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, name, &pinned) != 0)
      c_libraries[index].store(pinned);
    ++index;
  }
  // kernel32.dll only passes these on to ntdll.dll, so one original does for both names.
  const auto redirections =
      std::to_array<platform::Redirection>({{"HeapAlloc", reinterpret_cast<void*>(allocate), &next_allocate},
                                            {"RtlAllocateHeap", reinterpret_cast<void*>(allocate), &next_allocate},
                                            {"HeapReAlloc", reinterpret_cast<void*>(resize), &next_resize},
                                            {"RtlReAllocateHeap", reinterpret_cast<void*>(resize), &next_resize},
                                            {"HeapFree", reinterpret_cast<void*>(release), &next_free},
                                            {"RtlFreeHeap", reinterpret_cast<void*>(release), &next_free}});
  return platform::redirect(redirections).misses_calls;
}

}  // namespace strobo::library
