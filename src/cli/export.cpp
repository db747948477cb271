#include "cli/export.h"

#include <fmt/format.h>

#include <stdexcept>

#include "cli/terminal.h"
#include "export/gzip.h"
#include "profile/output_file.h"
#include "profile/text.h"

namespace strobo::cli {
namespace {

const exports::Format& choose_format(const ExportOptions& options) {
  if (!options.format.empty()) return exports::find_format(options.format);
  if (options.output == "-") {
    throw UsageError(fmt::format("--format is required, unless -o names a file whose extension says: {}",
                                 fmt::join(exports::format_names(), ", ")));
  }
  try {
    return exports::format_of_file(options.output);
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

void run_export(const ExportOptions& options) {
  const exports::Format& format = choose_format(options);
  if (options.details.clock && format.name != "art") throw UsageError("--clock is only for --format art");
  if (format.is_binary && options.output == "-" && is_terminal(stdout)) {
    throw std::runtime_error(
        fmt::format("{}'s format is binary: give a file with -o, or redirect the output", format.name));
  }
  check_distinct(options.input.path, options.output);
  profile::OutputFile out(options.output);
  const profile::Recording recording = open_profile(options.input);
  const profile::Profile profile = select(recording, options.selection, format.default_metric(recording));
  print_caveats(profile);
  if (profile.total() == 0) say("The export is empty: there are no samples.");

  exports::BackgroundSink file([&](std::string_view bytes) { out.write(bytes); });
  const exports::Sink plain = [&](std::string_view bytes) { file.write(bytes); };
  exports::Notes notes;
  if (!format.is_gzipped && profile::lower_case(options.output).ends_with(".gz")) {
    exports::GzipWriter gzip(plain);
    notes = format.write(profile, options.details, [&](std::string_view bytes) { gzip.write(bytes); });
    gzip.finish();
  } else {
    notes = format.write(profile, options.details, plain);
  }
  file.finish();
  out.commit_quickly();
  for (const std::string& note : notes) say(note);
  if (const std::optional<std::string> sentence = format.left_out(profile)) say(*sentence);
}

}  // namespace strobo::cli
