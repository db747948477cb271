#include "platform/desktop.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include "dialect.h"
#include "platform/posix/host.h"
#include "platform/posix/variables.h"

namespace strobo::platform {
namespace {

namespace fs = std::filesystem;

// In a session of its own, so that Ctrl-C in this terminal does not reach it, and off the terminal.
pid_t start_detached(std::string script, std::string argument) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {0, 1, 2}) posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  std::string shell = "/bin/sh";
  std::string option = "-c";
  const std::array<char*, 6> arguments{shell.data(), option.data(), script.data(), shell.data(), argument.data()};
  pid_t child = 0;
  const int error = posix_spawn(&child, shell.c_str(), &actions, &attributes, arguments.data(), own_environment());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::runtime_error(std::strerror(error));
  return child;
}

}  // namespace

std::string cache_folder() {
  fs::path cache = variable("XDG_CACHE_HOME");
  if (!cache.is_absolute()) cache = fs::path(variable("HOME")) / usual_cache_folder();
  if (!cache.is_absolute()) throw std::runtime_error("neither XDG_CACHE_HOME nor HOME is set");
  fs::create_directories(cache /= "strobo");
  fs::permissions(cache, fs::perms::owner_all);
  return cache;
}

void open_in_browser(const std::string& path) {
  constexpr int kNotFound = 127;
  std::string command = variable("BROWSER");
  // By convention it is a list between colons, in which %s stands for the page.
  command = command.empty() ? usual_browser() : command.substr(0, command.find(':'));
  const size_t place = command.find("%s");
  const std::string script =
      place == std::string::npos ? command + " \"$1\"" : std::string(command).replace(place, 2, "\"$1\"");
  const pid_t child = start_detached(script, path);

  // One that fails does so at once, and one that works may stay for hours.
  int status = 0;
  for (int tries = 0; tries < 100 && waitpid(child, &status, WNOHANG) == 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  if (status == 0) return;
  throw std::runtime_error(command +
                           (WIFEXITED(status) && WEXITSTATUS(status) == kNotFound ? " was not found" : " failed"));
}

}  // namespace strobo::platform
