#include "remote/programs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "platform/launch.h"
#include "platform/text_buffer.h"

namespace strobo::remote {
namespace {

using platform::ControlSocket;

std::vector<ControlSocket> sockets_in(const Folders& folders) {
  std::vector<ControlSocket> all;
  for (const std::string& folder : folders)
    std::ranges::move(platform::list_control_sockets(folder), std::back_inserter(all));
  return all;
}

std::string long_id(const ControlSocket& socket) { return fmt::format("{}-{}", socket.pid, socket.pid_space); }

// All are asked at once, so that those which are stopped cost one wait between them.
std::vector<Program> ask(const std::vector<ControlSocket>& sockets, int64_t patience) {
  std::vector<std::pair<Program, std::optional<Connection>>> asked;
  for (const ControlSocket& socket : sockets) {
    Program program{.socket = socket, .pid = socket.pid};
    std::optional<Connection> connection;
    try {
      std::optional<platform::ControlClient> client = platform::ControlClient::connect(socket);
      if (!client) continue;
      if (client->pid() != 0) program.pid = client->pid();
      program.user = client->user();
      connection.emplace(std::move(*client)).send({Action::kStatus});
    } catch (const std::system_error& error) {
      program.trouble = error.code() == std::errc::permission_denied ? "only its own user and root may control it"
                                                                     : error.code().message();
    }
    asked.emplace_back(std::move(program), std::move(connection));
  }
  std::vector<Program> programs;
  const int64_t deadline = platform::now() + patience;
  for (auto& [program, connection] : asked) {
    try {
      if (connection)
        (program.answer = connection->await(deadline - platform::now())).record<format::control::Status>();
    } catch (const std::runtime_error& error) {
      program.trouble = error.what();
    }
    if (!connection || !connection->is_over()) programs.push_back(std::move(program));
  }
  std::map<uint32_t, int> holders;
  for (const Program& program : programs) ++holders[program.pid];
  for (Program& program : programs)
    program.id = holders[program.pid] == 1 ? std::to_string(program.pid) : long_id(program.socket);
  std::ranges::sort(programs, {}, &Program::pid);
  return programs;
}

Program usable(Program program) {
  if (!program.trouble.empty()) throw std::runtime_error(fmt::format("process {}: {}", program.id, program.trouble));
  return program;
}

std::string ids_of(const std::vector<Program>& programs) {
  std::vector<std::string> ids;
  for (const Program& program : std::span(programs).first(std::min<size_t>(programs.size(), 8)))
    ids.push_back(program.id);
  return fmt::format("{}{}", fmt::join(ids, ", "), ids.size() < programs.size() ? " and more" : "");
}

}  // namespace

std::string how_to_opt_in(const Folders& folders) {
  return fmt::format(
      "A program opts in when it is started by `strobo run -- COMMAND`, or has libstrobo and STROBO_CONTROL=1, or "
      "calls "
      "strobo_control_listen(). If it listens in another folder than {}, give that with --dir; if it is another "
      "user's, "
      "be that user or root.",
      folders.front());
}

std::optional<std::string> folder_in_environment() {
  const char* variable = std::getenv("STROBO_CONTROL_DIR");
  return variable != nullptr && *variable != '\0' ? std::optional<std::string>(variable) : std::nullopt;
}

Folders folders_for(const std::optional<std::string>& chosen) {
  const std::optional<std::string> folder = chosen ? chosen : folder_in_environment();
  return folder ? Folders{*folder} : platform::default_control_folders();
}

bool is_or_descends(const format::control::Status& status, const std::function<bool(uint32_t)>& is_it) {
  for (format::ByteReader ancestors(format::bytes_of(status.ancestors)); !ancestors.at_end();) {
    if (is_it(ancestors.varint())) return true;
  }
  return is_it(status.pid);
}

Connection Program::connect() const {
  std::optional<platform::ControlClient> client = platform::ControlClient::connect(socket);
  if (!client) throw NotFound(fmt::format("process {} has ended, or has stopped listening", id));
  return Connection(std::move(*client));
}

bool Program::has_id(const std::string& given) const {
  return given == std::to_string(pid) || given == long_id(socket);
}

bool Program::descends_from(const ControlSocket& other) const {
  return trouble.empty() && socket.pid_space == other.pid_space &&
         is_or_descends(status(), [&](uint32_t each) { return each == other.pid; });
}

std::vector<Program> list_programs(const Folders& folders) { return ask(sockets_in(folders), 2 * platform::kSecond); }

// Programs in this process's own space of pids need not be woken to learn theirs.
Program find_program(const Folders& folders, const std::string& id) {
  std::vector<ControlSocket> sockets = sockets_in(folders);
  const uint64_t own_space = platform::own_pid_space();
  std::erase_if(sockets, [&](const ControlSocket& socket) {
    return socket.pid_space == own_space && std::to_string(socket.pid) != id && long_id(socket) != id;
  });
  std::vector<Program> found = ask(sockets, Connection::kPatience);
  std::erase_if(found, [&](const Program& each) { return !each.has_id(id); });
  if (found.size() == 1) return usable(found[0]);
  if (!found.empty())
    throw NotFound(fmt::format("several programs have the pid {}; give one of {}", id, ids_of(found)));
  const uint64_t pid = platform::leading_number(id);
  const bool exists = pid <= UINT32_MAX && platform::process_is_alive(pid);
  throw NotFound(fmt::format(fmt::runtime(exists ? "process {} has not opted in. {}"
                                                 : "no process {} listens; `strobo ps` lists those that do. {}"),
                             id, how_to_opt_in(folders)));
}

Program only_program(const Folders& folders) {
  const std::vector<Program> all = list_programs(folders);
  if (all.empty()) throw NotFound("no program listens. " + how_to_opt_in(folders));
  const Program* root = all.data();
  for (const Program& program : all) root = root->descends_from(program.socket) ? &program : root;
  const bool has_all =
      std::ranges::all_of(all, [&](const Program& each) { return &each == root || each.descends_from(root->socket); });
  if (!has_all) throw NotFound(fmt::format("several programs listen, so say which with pid=: {}", ids_of(all)));
  return usable(*root);
}

bool can_trace(const Program& program) try {
  const Reply reply = program.connect().call({Action::kFeatures}, platform::kSecond);
  return std::ranges::count(split_names(reply.record<format::control::Features>().abilities), "tracing") != 0;
} catch (const std::runtime_error&) {
  return false;
}

std::string_view phase_name(const format::control::Status& status) {
  if (status.phase == STROBO_RUNNING) return status.mode == format::Mode::kTrace ? "tracing" : "sampling";
  return status.phase == STROBO_PAUSED ? "paused" : status.has_recording ? "stopped" : "idle";
}

std::vector<std::string> split_names(std::string_view names) {
  std::vector<std::string> words;
  while (!names.empty()) words.emplace_back(platform::take_until(names, ','));
  return words;
}

}  // namespace strobo::remote
