#include "cli/export.h"

#include <filesystem>
#include <stdexcept>

#include "cli/terminal.h"
#include "export/export.h"
#include "profile/output_file.h"

namespace strobo::cli {

void run_export(const ExportOptions& options) {
  const bool is_pprof = options.format == ExportOptions::Format::kPprof;
  if (is_pprof && options.output == "-" && is_terminal(stdout)) {
    throw std::runtime_error("pprof's format is binary: give a file with -o, or redirect the output");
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

  const exports::Sink sink = [&](std::string_view bytes) { out.write(bytes); };
  (is_pprof ? exports::write_pprof : exports::write_folded)(profile, sink);
  out.commit();
}

}  // namespace strobo::cli
