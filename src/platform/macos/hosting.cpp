#include "platform/hosting.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "dialect.h"
#include "platform/energy.h"
#include "platform/macos/loader.h"
#include "platform/macos/own_threads.h"
#include "platform/redirection.h"
#include "platform/text_buffer.h"

namespace strobo::platform {

std::string_view read_command(std::span<char> buffer) {
  std::span<char> room = buffer;
  for (char** argument = *_NSGetArgv(); *argument != nullptr && !room.empty(); ++argument) {
    room = room.subspan(TextBuffer(room).add(*argument).view().size() + 1);
  }
  return {buffer.data(), buffer.size() - room.size()};
}

const char* trusted_variable(const char* name) { return issetugid() == 0 ? getenv(name) : nullptr; }

void* find_exported(const char* name) {
  void* found = dlsym(RTLD_DEFAULT, name);
  if (found == nullptr) dlerror();  // Or the program's would find it.
  return found;
}

bool is_defined(const char* name) { return pthread_is_threaded_np() == 0 && find_exported(name) != nullptr; }

// dyld never unloads an image that has given it a callback.
void stay_loaded() { watch_loader(); }

StackBounds own_stack() { return stack_of(pthread_self()); }

// Strobo changes no image's bindings here. A traced program links the library's hooks, which note their first call.
Redirected redirect(std::span<const Redirection> /*redirections*/) { return {.misses_calls = true}; }
bool is_called(std::string_view /*function*/) { return false; }

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the interface is shared.
const char* EnergyMeter::open() { return "Power was not recorded: Strobo cannot measure it on macOS."; }
std::span<const EnergyMeter::Package> EnergyMeter::read() { return std::span(packages_).first(count_); }

}  // namespace strobo::platform

// Clang's tables of virtual functions name this, and the library must not need the C++ runtime.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("hidden")]] void __cxa_pure_virtual() { std::abort(); }
