// The subcommands of `strobo`. Each runs in a CLI11 callback, and reports an error by throwing std::runtime_error,
// which `main` prints.
#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own name.
class App;
}

namespace strobo::cli {

// Thrown to leave with this status and no further message.
struct Exit {
  int status;
};

void add_record_command(CLI::App& app);
void add_doctor_command(CLI::App& app);

}  // namespace strobo::cli
