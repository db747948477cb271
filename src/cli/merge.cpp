#include "cli/merge.h"

#include <fmt/core.h>

#include "cli/reading.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "cli/units.h"
#include "profile/merge.h"
#include "profile/output_file.h"

namespace strobo::cli {

void run_merge(const MergeOptions& options) {
  if (options.output == "-" && is_terminal(stdout)) {
    throw std::runtime_error("a recording is binary: give a file with -o, or redirect the output");
  }
  const std::vector<std::string> paths = files_in(options.paths);
  for (const std::string& path : paths) check_distinct(path, options.output);
  profile::OutputFile out(options.output);
  profile::Merger merger;
  for (const std::string& path : paths) merger.add(path, open_recording({path, options.symbol_dirs}));
  for (const std::string& notice : merger.write([&](std::string_view bytes) { out.write(bytes); })) say(notice);
  out.commit();
  if (options.output == "-") return;
  say(fmt::format("Merged {} into {}.", format_count(paths.size(), "recording", "recordings"),
                  shell_quoted(options.output)));
}

}  // namespace strobo::cli
