#include "cli/reading.h"

#include <cstdlib>

#include "cli/caveats.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "symbols/symbols.h"

namespace strobo::cli {

size_t find_names(profile::Recording& recording, const std::vector<std::string>& symbol_dirs,
                  const std::vector<std::string>& held_files) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  Progress progress(stderr, std::chrono::milliseconds(is_terminal(stderr) ? 400 : 2000));
  return symbols::add_names(recording, {.symbol_dirs = symbol_dirs,
                                        .held_files = held_files,
                                        .use_debuginfod = servers != nullptr && *servers != '\0',
                                        .progress = [&](const std::string& activity) { progress.set(activity); },
                                        .warn = [&](const std::string& sentence) { progress.note(sentence); }});
}

profile::RecordingFile open_recording(const Input& input) {
  profile::RecordingFile file(input.path);
  if (!file.recording().file.has_names || !input.symbol_dirs.empty()) find_names(file.recording(), input.symbol_dirs);
  return file;
}

void print_caveats(const profile::Profile& profile) {
  const profile::Recording& recording = profile.recording();
  const profile::Statistics statistics = profile::statistics_of(recording);
  for (const std::string& caveat : caveats_of(recording, statistics)) say(caveat);
  if (const std::optional<std::string> hint = privacy_hint(recording, statistics)) say(*hint);
  for (const std::string& warning : profile.warnings()) say(warning);
  if (profile.metric() == profile::Metric::kWall && recording.session.mode == format::Mode::kCpu) {
    say("This was recorded with --mode cpu, so its wall time leaves out all waiting.");
  }
}

}  // namespace strobo::cli
