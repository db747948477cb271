#include "cli/symbolize.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/terminal.h"
#include "cli/text.h"
#include "cli/units.h"
#include "profile/caveats.h"

namespace strobo::cli {

void run_symbolize(const SymbolizeOptions& options) {
  profile::RecordingFile file(options.input.path);
  profile::Recording& recording = file.recording();
  const auto unknown = [&] { return std::ranges::count_if(recording.locations, &profile::Location::is_unknown_code); };
  const size_t unknown_before = unknown();
  find_generated_code(file, options.input.symbol_dirs);
  const size_t improved = find_names(recording, options.input.symbol_dirs) + (unknown_before - unknown());
  const std::string output = options.output.empty() ? options.input.path : options.output;
  if (improved != 0 || !recording.file.has_names || output != options.input.path) file.save(output);

  const profile::Statistics statistics = profile::statistics_of(recording);
  for (const std::string& caveat : file_caveats(recording)) say(caveat);
  const auto count = [&](auto wanted) { return format_count(std::ranges::count_if(recording.locations, wanted)); };
  say(fmt::format(
      "{}. In {}, {} of {} addresses have a function's name, and {} a line.",
      improved == 0 ? "Found no new names" : "Named " + format_count(improved, "address", "addresses"),
      shell_quoted(output), count([](const auto& location) { return location.origin >= profile::Origin::kSymbol; }),
      count([](const auto& location) { return location.binary != profile::kNone; }),
      count([](const auto& location) { return !location.frames.empty() && location.frames.back().line != 0; })));
  for (const uint32_t index : statistics.binaries_without_names) {
    say("No symbols for " + describe_unnamed(recording.binaries[index]));
  }
}

}  // namespace strobo::cli
