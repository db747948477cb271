#include "platform/windows/loader.h"

#include <algorithm>
#include <atomic>
#include <span>

#include "platform/hosting.h"
#include "platform/suspension.h"
#include "platform/windows/nt.h"
#include "platform/windows/pe_image.h"

extern "C" IMAGE_DOS_HEADER
    __ImageBase;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming): the linker's.

namespace strobo::platform {
namespace {

// Filled once, and then counted with release. Modules that find no room are only read more slowly.
constinit std::array<HMODULE, 512> permanent{};
std::atomic<size_t> permanent_count{0};

// The loader's callback writes these; each stands alone.
std::atomic<uint64_t> unloads{0};
std::atomic<const void*> ntdll{nullptr}, win32u{nullptr};
std::atomic<void (*)(void*)> load_listener{nullptr};

struct LoaderEvent {
  static constexpr ULONG kLoaded = 1;
  ULONG flags;
  const nt::Text* path;
  const nt::Text* name;
  void* base;
};

void NTAPI on_loader_event(ULONG reason, const LoaderEvent* event, void* /*context*/) {
  if (reason != LoaderEvent::kLoaded) {
    const void* base = event->base;
    win32u.compare_exchange_strong(base, nullptr);
    unloads.fetch_add(1);
    return;
  }
  if (CompareStringOrdinal(event->name->letters, event->name->size / 2, L"win32u.dll", -1, TRUE) == CSTR_EQUAL) {
    win32u.store(event->base);
  }
  if (const auto listener = load_listener.load()) listener(event->base);
}

// The program and all that it imports, at any remove.
size_t list_modules_of_program() {
  size_t count = 0;
  const auto add = [&](HMODULE module) {
    const bool is_new = module != nullptr && std::ranges::count(std::span(permanent).first(count), module) == 0;
    if (is_new && count + 1 < permanent.size()) permanent[count++] = module;
  };
  add(GetModuleHandleW(nullptr));
  add(GetModuleHandleW(L"ntdll.dll"));
  add(GetModuleHandleW(L"kernel32.dll"));
  for (size_t index = 0; index < count; ++index) {
    PeImage(permanent[index]).for_each_dependency([&](const char* name) { add(GetModuleHandleA(name)); });
  }
  return count;
}

bool came_with_program = false;  // This code's own module. Set by watch_loader.

}  // namespace

HMODULE own_module() { return reinterpret_cast<HMODULE>(&__ImageBase); }

void watch_loader() {
  static std::atomic<bool> is_done{false};
  if (is_done.exchange(true)) return;
  HMODULE pinned = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<const wchar_t*>(own_module()), &pinned);
  const size_t count = list_modules_of_program();
  came_with_program = std::ranges::count(permanent, own_module()) != 0;
  permanent[count] = own_module();
  permanent_count.store(count + 1, std::memory_order_release);

  using Register = LONG NTAPI(ULONG, decltype(&on_loader_event), void*, void**);
  if (auto* const add_callback = system_function<Register>(L"ntdll.dll", "LdrRegisterDllNotification")) {
    void* cookie = nullptr;
    add_callback(0, on_loader_event, nullptr, &cookie);
  }
  ntdll.store(GetModuleHandleW(L"ntdll.dll"));
  win32u.store(GetModuleHandleW(L"win32u.dll"));
}

void stay_loaded() { watch_loader(); }

bool is_permanent(uint64_t base) {
  return std::ranges::count(std::span(permanent).first(permanent_count.load(std::memory_order_acquire)),
                            reinterpret_cast<HMODULE>(base)) != 0;
}

std::array<const void*, 2> system_call_modules() { return {ntdll.load(), win32u.load()}; }

uint64_t modules_unloaded() { return unloads.load(); }

void on_module_loaded(void (*loaded)(void* base)) { load_listener.store(loaded); }

void for_each_module(void (*visit)(void* base, void* context), void* context) {
  struct Call {
    decltype(visit) function;
    void* context;
  } call{visit, context};
  struct Entry {
    std::array<LIST_ENTRY, 3> links;
    void* base;
  };
  LdrEnumerateLoadedModules(
      nullptr,
      [](void* entry, void* self, BOOLEAN* /*stop*/) {
        static_cast<Call*>(self)->function(static_cast<Entry*>(entry)->base, static_cast<Call*>(self)->context);
      },
      &call);
}

bool holds_loader_lock() { return RtlIsCriticalSectionLockedByThread(process_lock(kLoaderLockInPeb)) != 0; }

void after_process_start(void (*function)()) {
  QueueUserAPC([](ULONG_PTR self) { reinterpret_cast<void (*)()>(self)(); }, GetCurrentThread(),
               reinterpret_cast<ULONG_PTR>(function));
}

// In a DLL that is loaded later, an APC would cut short some wait of the program's.
void outside_loader(void (*function)()) {
  if (!holds_loader_lock()) return function();
  watch_loader();
  if (came_with_program) return after_process_start(function);
  const auto run = [](void* self) -> DWORD {
    reinterpret_cast<void (*)()>(self)();
    return 0;
  };
  const OwnedHandle thread(CreateThread(nullptr, 0, run, reinterpret_cast<void*>(function), 0, nullptr));
}

}  // namespace strobo::platform
