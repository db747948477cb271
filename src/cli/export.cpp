#include "cli/export.h"

#include <filesystem>
#include <stdexcept>

#include "cli/terminal.h"
#include "export/export.h"
#include "profile/output_file.h"

namespace strobo::cli {

void run_export(const ExportOptions& options) {
  const exports::Format& format = exports::find_format(options.format);
  if (format.is_binary && options.output == "-" && is_terminal(stdout)) {
    throw std::runtime_error(options.format + "'s format is binary: give a file with -o, or redirect the output");
  }
  std::error_code is_new;
  if (std::filesystem::equivalent(options.input.path, options.output, is_new)) {
    throw std::runtime_error("-o names the recording itself, which the export would destroy");
  }
  profile::OutputFile out(options.output);
  profile::RecordingFile file = open_recording(options.input);
  const profile::Profile profile(file.recording(), options.selection.metric, options.selection.filter);
  print_caveats(profile);
  if (profile.total() == 0) say("The export is empty: there are no samples.");

  format.write(profile, [&](std::string_view bytes) { out.write(bytes); });
  out.commit();
}

}  // namespace strobo::cli
