// The agent's place in a new program's environment. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace strobo::platform {

constexpr std::string_view kInsertionVariable = "DYLD_INSERT_LIBRARIES";
constexpr std::string_view kAgentDylib = "libstrobo-agent.dylib";

// Objective-C ends the child of a process with several threads when it first uses a class. The helper would make every
// process such a one.
constexpr std::string_view kForkSafetyVariable = "OBJC_DISABLE_INITIALIZE_FORK_SAFETY";

// Writes the libraries of `list` with `agent` as the only agent, or with none if that is empty. The user's own stay in
// front. `memory` has room for both and two bytes.
std::string_view with_agent(std::string_view list, std::string_view agent, std::span<char> memory);

class ChildEnvironment {
 public:
  // `given` ends in null, or is null. With an `agent`, the child gets that unless it has one, and those of `entries`
  // ("NAME=VALUE") that it has no value for. With none, it loses any that it has.
  ChildEnvironment(char* const* given, std::string_view agent, std::span<char* const> entries);

  // The result is built in `memory`, which is aligned for pointers.
  size_t memory_needed() const;
  char* const* build(void* memory) const;

 private:
  size_t most_entries() const { return given_.size() + entries_.size() + 2; }

  std::span<char* const> given_, entries_;
  std::string_view agent_, list_;
};

}  // namespace strobo::platform
