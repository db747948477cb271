// Runs the command of `strobo record` with the agent in it, and stands in for it towards whoever started us.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/handle.h"

namespace strobo::platform {

struct CommandEnd {
  bool signalled = false;
  int code = 0;  // The exit status or the signal.
  int64_t cpu_ns = 0;

  // Not a failure: it succeeded, or the user ended it.
  bool is_ordinary() const;
};

struct Variable {
  std::string name;
  std::string value;
};

// The file that would run for `name`; empty if there is none.
std::string find_command(const std::string& name);

// Where the agent is installed, beside this program. It may be missing.
std::string agent_path();

// While one lives, signals sent to this process go on to the command. Make it before opening anything else that the
// command must not inherit, since it lets go of all that was inherited.
class Launch {
 public:
  Launch();
  ~Launch();

  // Throws std::system_error if the command cannot be run.
  void start(const std::vector<std::string>& arguments, const std::string& session_address,
             const std::vector<Variable>& variables);

  enum class Event : uint8_t {
    kNothing,
    kAskedToEnd,      // A signal that usually ends a program.
    kAskedToSuspend,  // Tidy the terminal, and call suspend().
  };

  // Returns by `deadline`, or sooner for a signal, the command's end, or `wake_handle` becoming readable.
  Event wait(int64_t deadline, Handle wake_handle);
  static void suspend();

  const std::optional<CommandEnd>& end() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Makes this process the command, with the agent in it. Throws std::system_error if it cannot.
[[noreturn]] void become_with_agent(const std::vector<std::string>& arguments, const std::vector<Variable>& variables);

// Ends this process in the way that the command ended.
[[noreturn]] void end_like(const CommandEnd& end);

bool process_is_alive(uint32_t pid);

// These are empty if it cannot be told. The first is the path of a file of this name that the process has mapped.
std::string mapped_file(uint32_t pid, const std::string& name);
std::string working_folder(uint32_t pid);

struct TerminalSize {
  int rows = 0;
  int columns = 0;
};

// Of standard error, if that is a terminal which we have in the foreground and no program has taken over.
std::optional<TerminalSize> status_terminal();

}  // namespace strobo::platform
