#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/commands.h"
#include "cli/text.h"

int main(int argc, char** argv) try {
  CLI::App app("A sampling profiler that lives inside the program it measures.", "strobo");
  app.set_version_flag("--version", "strobo " STROBO_VERSION);
  app.require_subcommand(1);
  strobo::cli::add_record_command(app);
  strobo::cli::add_doctor_command(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  return 0;
} catch (const strobo::cli::Exit& exit) {
  return exit.status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "strobo: %s\n", strobo::cli::printable_lines(error.what()).c_str());
  return 1;
}
