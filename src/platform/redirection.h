// Sends the calls that a process's modules make to a function elsewhere, from now on and for good.
#pragma once

#include <span>
#include <string_view>

namespace strobo::platform {

struct Redirection {
  std::string_view name;
  void* hook;
  void** original;  // Set before the first call can reach the hook. It stays null if there is no such function.
  std::string_view beside{};  // If not empty: only if the module that defines this defines `name` too.
};

struct Redirected {
  bool is_called = false;     // A module that is loaded now refers to one of them.
  bool misses_calls = false;  // The program defines the first itself, or the system refused a change.
};

// It also holds for modules that are loaded later, and may be repeated. Not for two threads at once.
Redirected redirect(std::span<const Redirection> redirections);

// As Redirected::is_called, and it changes nothing.
bool is_called(std::string_view function);

}  // namespace strobo::platform
