#include "cli/reading.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "cli/progress.h"
#include "cli/terminal.h"
#include "import/import.h"
#include "profile/caveats.h"
#include "profile/text.h"
#include "symbols/generated_code.h"

namespace strobo::cli {
namespace {

void name_in_memory(profile::Recording& recording, const Input& input) {
  if (!recording.file.has_names || !input.symbol_dirs.empty()) find_names(recording, input.symbol_dirs);
}

}  // namespace

bool find_generated_code(profile::RecordingFile& file, const std::vector<std::string>& symbol_dirs,
                         const profile::CodeFilesByPid& seen) {
  const std::string blocks = symbols::find_generated_code(
      file.recording(), seen, {.symbol_dirs = symbol_dirs, .warn = [](const std::string& sentence) { say(sentence); }});
  if (!blocks.empty()) file.add(blocks);
  return !blocks.empty();
}

size_t find_names(profile::Recording& recording, const std::vector<std::string>& symbol_dirs,
                  const std::vector<std::string>& held_files) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  Progress progress(stderr, std::chrono::milliseconds(can_redraw(stderr) ? 400 : 2000));
  return symbols::add_names(recording, {.symbol_dirs = symbol_dirs,
                                        .held_files = held_files,
                                        .use_debuginfod = servers != nullptr && *servers != '\0',
                                        .progress = [&](const std::string& activity) { progress.set(activity); },
                                        .warn = [&](const std::string& sentence) { progress.note(sentence); }});
}

profile::RecordingFile open_recording(const Input& input) {
  profile::RecordingFile file(input.path);
  name_in_memory(file.recording(), input);
  return file;
}

profile::Recording open_profile(const Input& input) {
  profile::Recording recording = imports::read_any(input.path);
  if (recording.has_times) {
    name_in_memory(recording, input);
  } else if (!input.symbol_dirs.empty()) {
    say("--symbol-dir is only for Strobo's own recordings: " + input.path + " keeps the names that it has.");
  }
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

std::vector<std::string> files_in(const std::vector<std::string>& paths) {
  constexpr std::array kExtensions = {".strobo", ".pprof", ".pb", ".prof", ".folded", ".collapsed"};
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (std::error_code absent; !std::filesystem::is_directory(path, absent)) {
      files.push_back(path);
      continue;
    }
    std::set<std::string> found;
    for (const std::filesystem::path& entry : std::filesystem::directory_iterator(path)) {
      std::filesystem::path name = profile::lower_case(entry.filename().string());
      if (name.extension() == ".gz") name = name.stem();
      if (!name.string().starts_with('.') && std::ranges::count(kExtensions, name.extension().string()) != 0)
        found.insert(entry.string());
    }
    if (found.empty())
      throw std::runtime_error(
          fmt::format("{}: the folder has no file that ends in {}", path, fmt::join(kExtensions, ", ")));
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

void check_distinct(const std::string& input, const std::string& output) {
  std::error_code is_new;
  if (std::filesystem::equivalent(input, output, is_new)) {
    throw std::runtime_error("-o names the recording itself, which the output would destroy");
  }
}

void print_caveats(const profile::Profile& profile) {
  for (const std::string& caveat : caveats_of(profile)) say(caveat);
}

}  // namespace strobo::cli
