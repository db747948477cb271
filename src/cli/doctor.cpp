#include "cli/commands.h"

namespace strobo::cli {

void add_doctor_command(CLI::App& /*app*/) {}

}  // namespace strobo::cli
