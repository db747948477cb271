#include "cli/commands.h"

namespace strobo::cli {

void add_record_command(CLI::App& /*app*/) {}

}  // namespace strobo::cli
