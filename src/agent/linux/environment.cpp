// SIGNAL-SAFE, except adopt_environment.
#include "agent/linux/environment.h"

#include <alloca.h>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "agent/linux/agent.h"
#include "agent/linux/spare_stack.h"
#include "platform/linux/preload.h"
#include "platform/program_file.h"
#include "platform/session_memory.h"

namespace strobo::agent {
namespace {

using platform::kPreloadVariable;
using platform::kSessionVariable;
using platform::ProgramKind;
using platform::TextBuffer;
constexpr std::string_view kHiddenMark = ":hidden";

// Written once, before the program runs.
const char* agent_path = "";
std::array<char, 256> session_address;

bool is_variable(std::string_view entry, std::string_view name) {
  return entry.size() > name.size() && entry.starts_with(name) && entry[name.size()] == '=';
}

std::string_view value_of(const char* entry) {
  std::string_view text = entry != nullptr ? entry : "";
  platform::take_until(text, '=');
  return text;
}

std::span<char* const> entries_of(char* const* environment) {
  size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  return {environment, count};
}

// Of several with one name, the loader takes the last and getenv the first.
char* find_last(std::span<char* const> entries, std::string_view name) {
  char* found = nullptr;
  for (char* entry : entries) found = is_variable(entry, name) ? entry : found;
  return found;
}

void remove_agent_in_place(char* preload) {
  const std::string_view list = value_of(preload);
  const std::span copy(static_cast<char*>(alloca(list.size() + 1)), list.size() + 1);
  TextBuffer rest(copy);
  platform::add_other_libraries(rest, list);
  std::copy_n(copy.begin(), rest.view().size() + 1, preload + kPreloadVariable.size() + 1);
}

// Some runtimes find the auxiliary vector by walking past the environment, so the gap becomes an entry to ignore.
void hide(char** environment, const char* session) {
  const std::span<char* const> entries = entries_of(environment);
  char* preload = find_last(entries, kPreloadVariable);
  if (preload != nullptr) remove_agent_in_place(preload);
  const bool was_added = value_of(preload).empty() || std::ranges::count_if(entries, [](const char* entry) {
                                                        return is_variable(entry, kPreloadVariable);
                                                      }) > 1;
  char** const old_end = environment + entries.size();
  char** end = std::remove_if(environment, old_end,
                              [&](const char* entry) { return entry == session || (was_added && entry == preload); });
  std::fill(end, old_end, nullptr);
  if (old_end - end == 2) end[1] = reinterpret_cast<char*>(AT_IGNORE);
}

void tell_user(const char* program, std::string_view reason) {
  std::array<char, 400> text{};
  const std::string_view name = program != nullptr ? program : "A program";
  constexpr size_t kLongestName = 240;
  recorder::notice(TextBuffer(text)
                       .add({name.begin(), name.begin() + std::min(name.size(), kLongestName)})
                       .add(" was not profiled: it ")
                       .add(reason)
                       .add(".")
                       .view());
}

}  // namespace

std::string_view adopt_environment(char** environment) {
  if (Dl_info self{}; dladdr(reinterpret_cast<void*>(&adopt_environment), &self) != 0) agent_path = self.dli_fname;
  const char* session = find_last(entries_of(environment), kSessionVariable);
  std::string_view address = value_of(session);
  if (address.ends_with(kHiddenMark)) {
    address.remove_suffix(kHiddenMark.size());
    hide(environment, session);
  }
  return TextBuffer(session_address).add(address).view();
}

bool has_variable(char** environment, std::string_view name) {
  return !value_of(find_last(entries_of(environment), name)).empty();
}

EnvironmentChange::EnvironmentChange(const char* program, char* const* environment) : environment_(environment) {
  with_room([&] { decide(program); });
}

void EnvironmentChange::decide(const char* program) {
  const std::span<char* const> entries = entries_of(environment_);
  count_ = entries.size();
  preload_ = find_last(entries, kPreloadVariable);
  const bool is_listed = platform::lists_agent(value_of(preload_));
  const Kind without_agent = is_listed ? Kind::kRemove : Kind::kNone;
  if (is_sandboxed()) {
    kind_ = without_agent;
    return;
  }
  const std::string_view session = value_of(find_last(entries, kSessionVariable));
  if (is_listed && !session.empty() && !session.starts_with(session_address.data()))
    return;  // Another `strobo record`.
  if (!is_listed && !recorder::is_recording()) return;

  const ProgramKind kind = program != nullptr ? platform::inspect_program(program) : ProgramKind::kLoadsAgent;
  program_is_missing_ = kind == ProgramKind::kMissing || kind == ProgramKind::kNotExecutable;
  const std::string_view obstacle = platform::why_unprofiled(kind);
  // The loader would complain on the program's stderr.
  if (platform::sys(SYS_faccessat, AT_FDCWD, agent_path, R_OK) != 0) {
    kind_ = without_agent;
    if (!program_is_missing_) tell_user(program, "was started by a process that cannot read Strobo's agent library");
  } else if (!obstacle.empty()) {
    kind_ = kind == ProgramKind::kForeign ? without_agent : Kind::kNone;
    tell_user(program, obstacle);
  } else if (recorder::is_recording()) {
    kind_ = is_listed && !session.empty() ? Kind::kNone : Kind::kAdd;
    brings_agent_ = !program_is_missing_;
  }
}

size_t EnvironmentChange::text_size() const {
  constexpr size_t kNamesAndPunctuation = 48;
  return value_of(preload_).size() + std::string_view(agent_path).size() +
         std::string_view(session_address.data()).size() + kNamesAndPunctuation;
}

size_t EnvironmentChange::memory_needed() const {
  return kind_ == Kind::kNone ? 0 : (count_ + 3) * sizeof(char*) + text_size();
}

char* const* EnvironmentChange::apply(char* memory) const {
  if (kind_ == Kind::kNone) return environment_;
  char** const entries = reinterpret_cast<char**>(memory);
  const std::span text(reinterpret_cast<char*>(entries + count_ + 3), text_size());
  char** end = std::copy_n(environment_, count_, entries);
  TextBuffer preload(text);
  platform::add_other_libraries(preload.add(kPreloadVariable).add("="), value_of(preload_));
  const bool has_others = !value_of(preload.c_str()).empty();
  if (kind_ == Kind::kAdd) {
    preload.add(has_others ? ":" : "").add(agent_path);
    const std::span session = text.subspan(preload.view().size() + 1);
    TextBuffer(session).add(kSessionVariable).add("=").add(session_address.data()).add(kHiddenMark);
    *end++ = text.data();
    *end++ = session.data();
  } else if (has_others) {
    std::replace(entries, end, preload_, text.data());
  } else {
    end = std::remove(entries, end, preload_);
  }
  *end = nullptr;
  return entries;
}

size_t EnvironmentChange::shell_memory_needed(const char* command) const {
  constexpr size_t kLongestQuoting = 4;
  return kind_ == Kind::kAdd ? (text_size() + std::string_view(command).size()) * kLongestQuoting : 0;
}

// The first shell gives the variables to a second, which takes its place.
const char* EnvironmentChange::apply_to_shell(const char* command, std::span<char> memory) const {
  constexpr size_t kLongestArgument = size_t{128} << 10;
  if (kind_ == Kind::kRemove) remove_agent_in_place(preload_);
  if (kind_ != Kind::kAdd || memory.empty()) return command;
  TextBuffer line(memory);
  const auto quote = [&](std::string_view word) {
    line.add("'");
    for (const char& letter : word) line.add(letter == '\'' ? "'\\''" : std::string_view(&letter, 1));
    line.add("'");
  };
  line.add(kPreloadVariable).add("=${LD_PRELOAD:+$LD_PRELOAD:}");
  quote(agent_path);
  line.add(" ").add(kSessionVariable).add("=");
  quote(session_address.data());
  line.add(kHiddenMark).add(" exec /bin/sh -c ");
  quote(command);
  return line.add(" sh").view().size() < kLongestArgument ? line.c_str() : command;
}

}  // namespace strobo::agent
