// By the modules' tables of imports. What a program gets from GetProcAddress is not redirected.
#include "platform/redirection.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "platform/mutex.h"
#include "platform/windows/loader.h"
#include "platform/windows/pe_image.h"

namespace strobo::platform {
namespace {

// They call one another, and under locks, so their own imports stay as they are.
constexpr std::array kSystemModules = {L"kernel32.dll", L"kernelbase.dll", L"ntdll.dll"};

struct Standing {
  std::string_view name;
  void* hook;
  std::array<void*, kSystemModules.size()> definitions;
};

// The mutex is for all three, and is taken under the loader's lock.
constinit Mutex mutex;
constinit std::array<Standing, 48> standing{};
constinit std::array<HMODULE, kSystemModules.size()> system_modules{};

bool overwrite(void** slot, void* value) {
  MEMORY_BASIC_INFORMATION pages{};
  VirtualQuery(static_cast<void*>(slot), &pages, sizeof pages);
  const bool has_code = (pages.Protect & (PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY)) != 0;
  DWORD before = 0;
  if (VirtualProtect(static_cast<void*>(slot), sizeof *slot, has_code ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE,
                     &before) == 0)
    return false;
  std::atomic_ref(*slot).store(value);
  VirtualProtect(static_cast<void*>(slot), sizeof *slot, before, &before);
  return true;
}

// Returns whether some slot was left alone. One that another tool has changed is.
bool patch(void* module) {
  const Lock lock(mutex);
  if (std::ranges::count(system_modules, module) != 0) return false;
  bool misses = false;
  PeImage(module).for_each_import([&](std::string_view name, void** slot) {
    const auto found = std::ranges::find(standing, name, &Standing::name);
    if (found == standing.end() || *slot == found->hook) return;
    misses |= std::ranges::count(found->definitions, *slot) == 0 || !overwrite(slot, found->hook);
  });
  return misses;
}

void add(const Redirection& redirection) {
  Standing entry{redirection.name, redirection.hook, {}};
  std::array<HMODULE, kSystemModules.size()> modules{};
  std::ranges::transform(kSystemModules, modules.begin(), GetModuleHandleW);
  const char* name = entry.name.data();  // Each is a literal, so it ends with a zero.
  std::ranges::transform(kSystemModules, entry.definitions.begin(),
                         [&](const wchar_t* module) { return system_function<void>(module, name); });
  const auto definition = std::ranges::find_if(entry.definitions, [](void* each) { return each != nullptr; });

  const Lock lock(mutex);
  system_modules = modules;
  const auto place = std::ranges::find_if(
      standing, [&](const Standing& each) { return each.name.empty() || each.name == entry.name; });
  if (definition == entry.definitions.end() || place == standing.end() || !place->name.empty()) return;
  *redirection.original = *definition;
  *place = entry;
}

}  // namespace

Redirected redirect(std::span<const Redirection> redirections) {
  for (const Redirection& redirection : redirections) add(redirection);
  watch_loader();
  on_module_loaded([](void* module) { patch(module); });
  Redirected result;
  for_each_module([](void* module, void* misses) { *static_cast<bool*>(misses) |= patch(module); },
                  &result.misses_calls);
  result.is_called = std::ranges::any_of(redirections, is_called, &Redirection::name);
  return result;
}

bool is_called(std::string_view function) {
  struct Search {
    std::string_view function;
    bool is_found;
  } search{function, false};
  for_each_module(
      [](void* module, void* context) {
        auto& self = *static_cast<Search*>(context);
        PeImage(module).for_each_import(
            [&](std::string_view name, void** /*slot*/) { self.is_found |= name == self.function; });
      },
      &search);
  return search.is_found;
}

}  // namespace strobo::platform
