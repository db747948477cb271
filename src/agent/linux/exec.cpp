// The ways to start another program. It gets the agent, and the signal state that its parent believes in.
// SIGNAL-SAFE, as far as each call itself is. A vforked child may be calling, so memory comes from the stack.
#include <alloca.h>
#include <fcntl.h>

#include <array>
#include <cerrno>
#include <cstdarg>

#include "agent/linux/actions.h"
#include "agent/linux/environment.h"
#include "agent/linux/held_signals.h"
#include "agent/linux/libc.h"
#include "agent/linux/masks.h"
#include "agent/linux/spare_stack.h"
#include "library/control.h"
#include "platform/program_file.h"
#include "platform/text_buffer.h"

namespace strobo::agent {
namespace {

// While one of these lives, the kernel has the mask that the program believes in.
class InheritableMask {
 public:
  InheritableMask() : before_(this_thread.marker_meaning != 0 ? kernel_mask() : 0), program_(to_program_mask(before_)) {
    if (program_ != before_) platform::change_signal_mask(SIG_SETMASK, program_);
  }
  ~InheritableMask() {
    if (program_ != before_) platform::change_signal_mask(SIG_SETMASK, before_);
  }
  InheritableMask(const InheritableMask&) = delete;
  InheritableMask& operator=(const InheritableMask&) = delete;

  bool blocks_sampling_signal() const { return (program_ & kSamplingSignalBit) != 0; }

 private:
  SignalMask before_;
  SignalMask program_;
};

// `call` gives 0 or does not return if the program starts.
template <typename Call>
int launch(const EnvironmentChange& change, Call call) {
  if (change.brings_agent()) recorder::expect_process();
  const int result = call(change.apply(static_cast<char*>(alloca(change.memory_needed()))));
  if (change.brings_agent() && result != 0) recorder::cancel_expected_process();
  return result;
}

template <typename Call>
int replace_process(const char* program, char* const* environment, Call call) {
  const EnvironmentChange change(program, environment);
  const InheritableMask mask;
  const InheritableAction action;
  if (change.program_is_missing() || !is_in_charge()) return launch(change, call);
  with_room(recorder::before_exec);
  with_room(library::control_before_exec);
  // A blocked sample would still be pending in the new program.
  const bool mutes = mask.blocks_sampling_signal() && !is_muted();
  if (mutes) leave_signals_to_kernel();
  const int result = launch(change, call);
  if (mutes) unmute();
  return result;
}

template <typename Call>
int spawn_process(const char* program, char* const* environment, Call call) {
  const EnvironmentChange change(program, environment);
  const InheritableMask mask;
  const InheritableAction action;
  return launch(change, call);
}

template <typename Call>
auto run_shell(const char* command, Call call) {
  constexpr size_t kMostStack = 16 << 10;
  if (command == nullptr) return call(command);
  const EnvironmentChange change("/bin/sh", environ);
  const size_t size = change.shell_memory_needed(command);
  auto* allocated = size > kMostStack ? static_cast<char*>(malloc(size)) : nullptr;
  char* memory = size > kMostStack ? allocated : static_cast<char*>(alloca(size));
  const InheritableMask mask;
  if (change.brings_agent()) recorder::expect_process();
  const auto result = call(change.apply_to_shell(command, {memory, memory != nullptr ? size : 0}));
  free(allocated);
  return result;
}

const char* search_path() {
  constexpr std::string_view kPrefix = "PATH=";
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with(kPrefix)) return *entry + kPrefix.size();
  }
  return nullptr;
}

template <typename Use>
int with_program_found(const char* name, Use use) {
  if (is_sandboxed()) return use(nullptr);
  const char* folders = search_path();
  const size_t size = platform::search_buffer_size(name, folders);
  const std::span buffer(static_cast<char*>(alloca(size)), size);
  const char* program = nullptr;
  with_room([&] { program = platform::search_program(name, folders, buffer); });
  return use(program);
}

// Calls use(arguments), with `rest` left just past the null that ends them.
template <typename Use>
int with_arguments(const char* first, va_list& rest, Use use) {
  size_t count = 1;
  va_list counted;
  va_copy(counted, rest);
  for (const char* argument = first; argument != nullptr; argument = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; ++i) arguments[i] = va_arg(rest, char*);
  const int result = use(arguments);
  va_end(rest);
  return result;
}

using DescriptorPath = std::array<char, 40>;

const char* path_of(int file, DescriptorPath& buffer) {
  const char* path = platform::TextBuffer(buffer).add("/proc/self/fd/").add(static_cast<unsigned>(file)).c_str();
  return !is_sandboxed() && platform::sys(SYS_faccessat, AT_FDCWD, path, F_OK) == 0 ? path : nullptr;
}

}  // namespace

STROBO_INTERPOSE(int, execve, const char* path, char* const* arguments, char* const* environment) {
  return replace_process(path, environment,
                         [&](char* const* changed) { return libc().execve(path, arguments, changed); });
}

STROBO_INTERPOSE(int, execvpe, const char* name, char* const* arguments, char* const* environment) {
  return with_program_found(name, [&](const char* program) {
    return replace_process(program, environment,
                           [&](char* const* changed) { return libc().execvpe(name, arguments, changed); });
  });
}

STROBO_INTERPOSE(int, fexecve, int file, char* const* arguments, char* const* environment) {
  DescriptorPath buffer{};
  return replace_process(path_of(file, buffer), environment,
                         [&](char* const* changed) { return libc().fexecve(file, arguments, changed); });
}

STROBO_INTERPOSE(int, execveat, int folder, const char* path, char* const* arguments, char* const* environment,
                 int flags) {
  DescriptorPath buffer{};
  const char* program = path == nullptr || *path == '\0'     ? path_of(folder, buffer)
                        : *path == '/' || folder == AT_FDCWD ? path
                                                             : nullptr;
  return replace_process(program, environment, [&](char* const* changed) {
    return libc().execveat(folder, path, arguments, changed, flags);
  });
}

STROBO_INTERPOSE(int, execv, const char* path, char* const* arguments) {
  return strobo_execve(path, arguments, environ);
}

STROBO_INTERPOSE(int, execvp, const char* name, char* const* arguments) {
  return strobo_execvpe(name, arguments, environ);
}

STROBO_INTERPOSE(int, execl, const char* path, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  return with_arguments(first, rest, [&](char** arguments) { return strobo_execv(path, arguments); });
}

STROBO_INTERPOSE(int, execlp, const char* name, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  return with_arguments(first, rest, [&](char** arguments) { return strobo_execvp(name, arguments); });
}

STROBO_INTERPOSE(int, execle, const char* path, const char* first, ...) {
  va_list rest;
  va_start(rest, first);
  return with_arguments(first, rest,
                        [&](char** arguments) { return strobo_execve(path, arguments, va_arg(rest, char**)); });
}

STROBO_INTERPOSE(int, posix_spawn, pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  return spawn_process(path, environment, [&](char* const* changed) {
    return libc().posix_spawn(child, path, actions, attributes, arguments, changed);
  });
}

STROBO_INTERPOSE(int, posix_spawnp, pid_t* child, const char* name, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  return with_program_found(name, [&](const char* program) {
    return spawn_process(program, environment, [&](char* const* changed) {
      return libc().posix_spawnp(child, name, actions, attributes, arguments, changed);
    });
  });
}

STROBO_INTERPOSE(int, system, const char* command) { return run_shell(command, libc().system); }

STROBO_INTERPOSE(FILE*, popen, const char* command, const char* mode) {
  return run_shell(command, [&](const char* changed) { return libc().popen(changed, mode); });
}

}  // namespace strobo::agent
