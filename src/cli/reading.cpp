#include "cli/reading.h"

#include "cli/caveats.h"
#include "cli/terminal.h"

namespace strobo::cli {

size_t find_names(profile::Recording&, const std::vector<std::string>&, const std::vector<std::string>&) { return 0; }

profile::RecordingFile open_recording(const Input& input) {
  profile::RecordingFile file(input.path);
  if (!file.recording().file.has_names || !input.symbol_dirs.empty()) find_names(file.recording(), input.symbol_dirs);
  return file;
}

void print_caveats(const profile::Profile& profile) {
  const profile::Recording& recording = profile.recording();
  for (const std::string& caveat : caveats_of(recording, profile::statistics_of(recording))) say(caveat);
  for (const std::string& warning : profile.warnings()) say(warning);
  if (profile.metric() == profile::Metric::kWall && recording.session.mode == format::Mode::kCpu) {
    say("This was recorded with --mode cpu, so its wall time leaves out all waiting.");
  }
}

}  // namespace strobo::cli
