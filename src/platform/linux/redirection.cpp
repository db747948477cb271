// The definition's symbol is changed first, which covers all binding that is still to come, and then each slot that
// has been bound to it.
#include "platform/redirection.h"

#include "platform/linux/dynamic_symbols.h"

namespace strobo::platform {
namespace {

void take_definition(const DynamicModule& module, const Redirection& each, bool is_first, Redirected& result) {
  bool is_wanted = each.beside.empty();
  module.for_definitions(each.beside, [&](const Elf64_Sym& /*symbol*/) { is_wanted = true; });
  if (!is_wanted) return;
  if (is_first && module.is_program()) module.for_definitions(each.name, [&](auto&) { result.misses_calls = true; });
  if (*each.original != nullptr) return;
  module.for_definitions(each.name, [&](const Elf64_Sym& symbol) {
    void* address = reinterpret_cast<void*>(module.bias() + symbol.st_value);
    if (*each.original != nullptr && *each.original != address) return;  // Another version, which may behave otherwise.
    __atomic_store_n(each.original, address, __ATOMIC_SEQ_CST);
    result.misses_calls |= !module.store(&symbol.st_value, reinterpret_cast<uint64_t>(each.hook) - module.bias());
  });
}

}  // namespace

Redirected redirect(std::span<const Redirection> redirections) {
  Redirected result;
  for_each_module([&](const DynamicModule& module) {
    for (const Redirection& each : redirections) take_definition(module, each, &each == redirections.data(), result);
  });
  for_each_module([&](const DynamicModule& module) {
    module.for_slots([&](const char* name, const uint64_t* slot) {
      for (const Redirection& each : redirections) {
        if (name[0] != each.name[0] || *each.original == nullptr || name != each.name) continue;
        result.is_called = true;
        if (*slot != reinterpret_cast<uint64_t>(*each.original)) continue;
        result.misses_calls |= !module.store(slot, reinterpret_cast<uint64_t>(each.hook));
      }
    });
  });
  return result;
}

bool is_called(std::string_view function) {
  bool is_found = false;
  for_each_module([&](const DynamicModule& module) {
    module.for_slots(
        [&](const char* name, const uint64_t* /*slot*/) { is_found |= name[0] == function[0] && name == function; });
  });
  return is_found;
}

}  // namespace strobo::platform
