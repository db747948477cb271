// The two variables that bring the agent into the next program. SIGNAL-SAFE, except adopt_environment.
//
// Where a program starts another without them, the agent adds them, marked as hidden, and the new agent takes them out
// again before anything can see them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace strobo::agent {

// Returns the session's address, or nothing.
std::string_view adopt_environment(char** environment);

bool has_variable(char** environment, std::string_view name);

// What must be done to the environment of one program that is about to start.
class EnvironmentChange {
 public:
  // `program` is null if it is not known. Tells the user of one that will go unprofiled.
  EnvironmentChange(const char* program, char* const* environment);

  bool program_is_missing() const { return program_is_missing_; }
  bool brings_agent() const { return brings_agent_; }

  // The new environment is built in `memory`, which is aligned for pointers.
  size_t memory_needed() const;
  char* const* apply(char* memory) const;

  // For a call that hands a shell this process's own environment. Returns the command to give it instead.
  size_t shell_memory_needed(const char* command) const;
  const char* apply_to_shell(const char* command, std::span<char> memory) const;

 private:
  enum class Kind : uint8_t { kNone, kAdd, kRemove };

  void decide(const char* program);
  size_t text_size() const;

  char* const* environment_;
  size_t count_ = 0;
  char* preload_ = nullptr;  // The entry that the loader would use.
  Kind kind_ = Kind::kNone;
  bool program_is_missing_ = false;
  bool brings_agent_ = false;
};

}  // namespace strobo::agent
