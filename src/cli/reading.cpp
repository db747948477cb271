#include "cli/reading.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "cli/progress.h"
#include "cli/terminal.h"
#include "profile/caveats.h"
#include "profile/text.h"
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

profile::Recording open_profile(const Input& input) {
  profile::Recording recording = std::move(open_recording(input).recording());
  return recording;
}

profile::Profile select(const profile::Recording& recording, const Selection& selection, profile::Metric by_default) {
  if (!selection.metric) return {recording, by_default, selection.filter};
  std::vector<std::string> names;
  for (const profile::Metric metric : recording.present_metrics()) names.emplace_back(recording.info(metric).name);
  if (const auto metric = recording.find_metric(profile::lower_case(*selection.metric)))
    return {recording, metric, selection.filter};
  throw UsageError(fmt::format("--metric: '{}' is not one of {}", *selection.metric, fmt::join(names, ", ")));
}

void check_distinct(const std::string& input, const std::string& output) {
  std::error_code is_new;
  if (std::filesystem::equivalent(input, output, is_new)) {
    throw std::runtime_error("-o names the recording itself, which the export would destroy");
  }
}

void print_caveats(const profile::Profile& profile) {
  for (const std::string& caveat : caveats_of(profile)) say(caveat);
}

}  // namespace strobo::cli
