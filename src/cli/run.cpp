#include "cli/run.h"

#include <filesystem>

#include "profile/statistics.h"
#include "session/runtimes.h"
#include "session/session.h"

namespace strobo::cli {

void run_run(const RunOptions& options) {
  constexpr int kCannotRun = 126;
  if (options.command.empty()) throw std::runtime_error("no command to run: strobo run -- COMMAND...");
  session::check_command(options.command[0]);
  const session::RuntimeSetup runtimes(
      options.runtimes ? *options.runtimes : session::runtimes_of(platform::find_command(options.command[0])));
  std::vector<platform::Variable> variables = runtimes.variables();
  variables.push_back({"STROBO_CONTROL", options.ring_size ? "ring" : "idle"});
  if (options.ring_size) {
    const remote::Settings settings = options.sampling.settings();
    variables.insert(variables.end(), {{"STROBO_RING", std::to_string(*options.ring_size)},
                                       {"STROBO_INTERVAL", std::to_string(settings.interval_ns) + "ns"},
                                       {"STROBO_MODE", std::string(profile::mode_name(settings.mode))},
                                       {"STROBO_THREADS", settings.threads},
                                       {"STROBO_FEATURES", session::feature_list(options.sampling.feature_bits()) +
                                                               (options.sampling.precise ? ",precise" : "")}});
  }
  const std::optional<std::string> folder = options.folder ? options.folder : remote::folder_in_environment();
  if (folder) variables.push_back({"STROBO_CONTROL_DIR", std::filesystem::absolute(*folder).string()});
  try {
    platform::prepare_control_folder(folder.value_or(platform::default_control_folder()));
  } catch (const std::system_error& error) {
    throw std::runtime_error(std::string(error.what()) + ". Choose another folder with --dir.");
  }
  try {
    platform::become_with_agent(options.command, variables);
  } catch (const std::system_error& error) {
    throw session::CommandError(error.what(), kCannotRun);
  }
}

}  // namespace strobo::cli
