#include "agent/windows/children.h"

#include <array>
#include <span>

#include "platform/library_thread.h"
#include "platform/redirection.h"
#include "platform/windows/injection.h"
#include "platform/windows/loader.h"
#include "recorder/recorder.h"

namespace strobo::agent {
namespace {

// A child gets these even if the program gives it an environment of its own.
constexpr std::array kNames = {L"STROBO_SESSION", L"STROBO_CONTROL", L"STROBO_CONTROL_DIR"};

// All are written before a hook can be called.
using Text = std::array<wchar_t, 4096>;
constinit Text agent_file{};
constinit std::array<Text, kNames.size()> values{};
constinit std::array<platform::WideVariable, kNames.size()> variables{};
size_t variable_count = 0;

template <typename Create>
BOOL create_with_agent(DWORD flags, PROCESS_INFORMATION* child, Create create) {
  recorder::expect_process();
  const BOOL is_made = create(flags | CREATE_SUSPENDED);
  const platform::Uncancelled keeps_last_error;
  const bool has_agent =
      is_made != 0 && platform::inject_agent(*child, agent_file.data(), std::span(variables).first(variable_count));
  if (!has_agent) recorder::cancel_expected_process();
  if (is_made == 0) return is_made;
  if (!has_agent)
    recorder::notice("A process was not profiled: it is not an x64 program, or Windows kept the agent out.");
  if ((flags & CREATE_SUSPENDED) == 0) ResumeThread(child->hThread);
  return is_made;
}

// Each of these has a narrow form and a wide one, which differ only in what they point to.
template <bool kIsWide>
struct Hooks {
  static inline void *next_create = nullptr, *next_create_as = nullptr;

  static BOOL WINAPI create(void* program, void* line, void* process, void* thread, BOOL inherits, DWORD flags,
                            void* environment, void* folder, void* start, PROCESS_INFORMATION* child) {
    return create_with_agent(flags, child, [&](DWORD all_flags) {
      return reinterpret_cast<decltype(&create)>(next_create)(program, line, process, thread, inherits, all_flags,
                                                              environment, folder, start, child);
    });
  }

  static BOOL WINAPI create_as(HANDLE user, void* program, void* line, void* process, void* thread, BOOL inherits,
                               DWORD flags, void* environment, void* folder, void* start, PROCESS_INFORMATION* child) {
    return create_with_agent(flags, child, [&](DWORD all_flags) {
      return reinterpret_cast<decltype(&create_as)>(next_create_as)(user, program, line, process, thread, inherits,
                                                                    all_flags, environment, folder, start, child);
    });
  }

  static void install() {
    platform::redirect(std::to_array<platform::Redirection>(
        {{kIsWide ? "CreateProcessW" : "CreateProcessA", reinterpret_cast<void*>(create), &next_create},
         {kIsWide ? "CreateProcessAsUserW" : "CreateProcessAsUserA", reinterpret_cast<void*>(create_as),
          &next_create_as}}));
  }
};

}  // namespace

void follow_children() {
  GetModuleFileNameW(platform::own_module(), agent_file.data(), agent_file.size());
  for (const wchar_t* name : kNames) {
    Text& value = values[variable_count];
    const DWORD size = GetEnvironmentVariableW(name, value.data(), value.size());
    if (size != 0 && size < value.size()) variables[variable_count++] = {name, value.data()};
  }
  Hooks<true>::install();
  Hooks<false>::install();
}

}  // namespace strobo::agent
