// Finds the programs that have opted in. Failures throw std::runtime_error.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "remote/connection.h"

namespace strobo::remote {

using Folders = std::vector<std::string>;

// The chosen one, or STROBO_CONTROL_DIR, or else the default ones.
Folders folders_for(const std::optional<std::string>& chosen);
std::optional<std::string> folder_in_environment();

// Whether is_it(pid) holds for the process or one of its ancestors.
bool is_or_descends(const format::control::Status& status, const std::function<bool(uint32_t)>& is_it);

struct Program {
  platform::ControlSocket socket;
  uint32_t pid = 0;  // As this process sees it if it can, and else as the program does.
  std::string id;    // That, or "PID-SPACE" if programs in several containers have it.
  std::string user;
  Reply answer;         // To kStatus, unless there is trouble.
  std::string trouble;  // Why it cannot be asked.

  format::control::Status status() const { return answer.record<format::control::Status>(); }
  Connection connect() const;
  bool has_id(const std::string& given) const;

  // Whether it is the same process as `other`, or its child, or its child's, and so on.
  bool descends_from(const platform::ControlSocket& other) const;
};

// In the order of their pids.
std::vector<Program> list_programs(const Folders& folders);

std::string how_to_opt_in(const Folders& folders);

class NotFound : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// If it has not opted in, the message says how.
Program find_program(const Folders& folders, const std::string& id);

// If all the programs are one and its descendants: that one.
Program only_program(const Folders& folders);

// It asks, and is false if there is no answer.
bool can_trace(const Program& program);

// "idle", "sampling", "tracing", "paused" or "stopped".
std::string_view phase_name(const format::control::Status& status);

std::vector<std::string> split_names(std::string_view names);

}  // namespace strobo::remote
