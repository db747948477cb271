// Fills a template for commands inside commands, and for help that is awkward to quote. Strobo has neither so far.
#include <fstream>

#include "cli/manuals/manuals.h"

int main(int argc, char** argv) {
  namespace manuals = strobo::cli::manuals;
  using manuals::Value;
  if (argc != 3) return 2;
  const std::string awkward = R"(.It's "odd": [a\b] $(x) `y`)";
  const manuals::Command inner{
      .name = "inner",
      .help = awkward,
      .options = {{.names = {"--depth"}, .placeholder = "N", .help = awkward, .value = Value::kText}},
      .positionals = {{.placeholder = "up|down", .value = Value::kChoice, .choices = {"up", "down"}}}};
  const manuals::Command outer{.name = "outer", .help = "Holds two", .subcommands = {inner, {"beside", "The other"}}};
  std::ofstream out(argv[2]);
  out << manuals::filled_template(argv[1], {.name = "strobo", .help = "Holds one", .subcommands = {outer}});
  return out.flush() ? 0 : 1;
}
