// Gives the agent to each new program that can take it, and keeps it from the others, which dyld might end. The C
// library's other ways to start one all lead to these two. SIGNAL-SAFE, except remember_environment.
#include <dlfcn.h>
#include <mach/machine.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "agent/macos/agent.h"
#include "library/control.h"
#include "library/environment.h"
#include "platform/hosting.h"
#include "platform/macos/context.h"
#include "platform/macos/insertion.h"
#include "platform/memory.h"
#include "platform/program_file.h"
#include "platform/text_buffer.h"
#include "recorder/recorder.h"

namespace strobo::agent {
namespace {

using platform::ProgramKind;

// A child gets these even if the program gives it an environment of its own.
constexpr auto kNames = std::to_array<std::string_view>(
    {platform::kSessionVariable, library::kControlVariable, "STROBO_CONTROL_DIR", platform::kForkSafetyVariable});

// All are written before follows_children() is true.
const char* agent_file = "";
constinit std::array<std::array<char, 1100>, kNames.size()> texts{};
constinit std::array<char*, kNames.size()> entries{};
size_t entry_count = 0;

bool asks_for_other_processor(const posix_spawnattr_t* attributes) {
  cpu_type_t first = 0;
  size_t count = 0;
  return attributes != nullptr && posix_spawnattr_getbinpref_np(attributes, 1, &first, &count) == 0 && count != 0 &&
         first != 0 && first != CPU_TYPE_ANY && static_cast<uint32_t>(first) != platform::macho_processor();
}

bool replaces_process(const posix_spawnattr_t* attributes) {
  short flags = 0;
  return attributes != nullptr && posix_spawnattr_getflags(attributes, &flags) == 0 &&
         (flags & POSIX_SPAWN_SETEXEC) != 0;
}

// False if it will go unprofiled, which the user is told. After `setuid` the agent may be out of reach.
bool can_take_agent(std::string_view path, ProgramKind kind) {
  if (!follows_children()) return false;
  if (kind == ProgramKind::kLoadsAgent && access(agent_file, R_OK) == 0) return true;
  const std::string_view why = kind == ProgramKind::kLoadsAgent ? "cannot read Strobo's agent" : why_unprofiled(kind);
  std::array<char, 512> text{};
  path.remove_prefix(path.rfind('/') + 1);
  platform::TextBuffer(text).add("'").add(path).add("' and its children were not profiled: it ").add(why).add(".");
  if (!why.empty()) recorder::notice(text.data());
  return false;
}

// `call` gives 0 or does not return if the program starts.
template <typename Call>
int launch(const char* path, char* const* given, const posix_spawnattr_t* attributes, bool replaces, Call call) {
  const int error = errno;
  ProgramKind kind = path != nullptr ? platform::inspect_program(path) : ProgramKind::kMissing;
  if (kind == ProgramKind::kLoadsAgent && asks_for_other_processor(attributes)) kind = ProgramKind::kForeign;
  const bool brings_agent = path != nullptr && can_take_agent(path, kind);
  const platform::ChildEnvironment environment(given, brings_agent ? agent_file : "",
                                               std::span(entries).first(entry_count));
  void* memory = platform::map_pages(environment.memory_needed());
  if (replaces && kind != ProgramKind::kMissing && is_in_charge()) {
    recorder::before_exec();
    library::control_before_exec();
  }
  if (brings_agent) recorder::expect_process();
  errno = error;
  const int result = call(memory != nullptr ? environment.build(memory) : given);
  if (brings_agent && result != 0) recorder::cancel_expected_process();
  if (memory != nullptr) platform::unmap_pages(memory, environment.memory_needed());
  return result;
}

int exec_with_agent(const char* path, char* const* arguments, char* const* environment) {
  return launch(path, environment, nullptr, true,
                [&](char* const* changed) { return execve(path, arguments, changed); });
}
STROBO_INTERPOSE(execve, exec_with_agent);

int spawn_with_agent(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                     const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  return launch(path, environment, attributes, replaces_process(attributes), [&](char* const* changed) {
    return posix_spawn(child, path, actions, attributes, arguments, changed);
  });
}
STROBO_INTERPOSE(posix_spawn, spawn_with_agent);

}  // namespace

void remember_environment() {
  if (Dl_info own{}; dladdr(&entry_count, &own) != 0) agent_file = own.dli_fname;
  for (const std::string_view name : kNames) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a literal.
    const char* value = platform::trusted_variable(name.data());
    if (value == nullptr) continue;
    platform::TextBuffer(texts[entry_count]).add(name).add("=").add(value);
    entries[entry_count] = texts[entry_count].data();
    ++entry_count;
  }
}

}  // namespace strobo::agent
