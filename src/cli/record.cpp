#include "cli/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/record_status.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "cli/units.h"
#include "recorder/output.h"
#include "recorder/vocabulary.h"
#include "session/runtimes.h"

namespace strobo::cli {
namespace {

using recorder::Settings;

class Narrator final : public session::Listener {
 public:
  explicit Narrator(const RecordOptions& options) : options_(options) {}

  void on_progress(const session::Progress& progress) override {
    if (options_.no_status || progress.elapsed_ns < platform::kSecond / 5) return;
    status_.show(fmt::format(
        "strobo: recording {:.1f} s, {}, {}, {}, {}", static_cast<double>(progress.elapsed_ns) / platform::kSecond,
        options_.session.settings.mode == format::Mode::kTrace ? "every call"
                                                               : format_count(progress.samples, "sample", "samples"),
        format_count(progress.processes, "process", "processes"), format_count(progress.threads, "thread", "threads"),
        format_size(progress.file_size)));
  }

  void on_suspend() override { status_.clear(); }
  void on_message(const std::string& text) override { say(text); }

  // Whatever goes wrong here, the command's exit status still passes through.
  bool on_saved(const session::Saved& saved) override {
    status_.clear();
    if (saved.earlier) say("this run failed, so the earlier recording is kept as " + shell_quoted(*saved.earlier));
    try {
      return saved.can_be_read && finish_recording(options_.session.output, options_.symbol_dirs, saved);
    } catch (const std::exception& error) {
      say(error.what());
      return false;
    }
  }

 private:
  const RecordOptions& options_;
  StatusLine status_;
};

int64_t interval_within_limits(double asked_ns) {
  if (asked_ns > Settings::kLongestInterval) throw std::runtime_error("the interval may be at most 60 s");
  if (std::round(asked_ns) >= Settings::kShortestInterval) return std::llround(asked_ns);
  say("that rate cannot be reached; recording at 10 kHz, the highest");
  return Settings::kShortestInterval;
}

Settings settings_for(const RecordOptions& options) {
  Settings settings = options.session.settings;
  settings.interval_ns = interval_within_limits(options.interval_ns);
  const std::string threads = fmt::format("{}", fmt::join(options.threads, ","));
  if (threads.size() >= settings.threads.size()) throw std::runtime_error("--threads may have at most 1,023 bytes");
  std::ranges::copy(threads, settings.threads.begin());
  return settings;
}

}  // namespace

uint64_t parse_features(const std::string& text) {
  std::vector<std::string> names;
  for (uint32_t feature = STROBO_FEATURE_ALLOCATIONS; feature <= STROBO_FEATURE_POWER; ++feature) {
    names.emplace_back(recorder::feature_names.at(feature));
  }
  uint64_t features = 0;
  for (const std::string& word : parse_list(text)) {
    features |= recorder::feature_bit(STROBO_FEATURE_ALLOCATIONS + parse_choice(word, names));
  }
  return features;
}

std::optional<std::vector<std::string>> parse_runtimes(const std::string& text) {
  const std::vector<std::string> all = session::runtime_names();
  std::vector<std::string> choices = {"auto", "none", "all"};
  choices.insert(choices.end(), all.begin(), all.end());
  const std::vector<std::string> words = parse_list(text);
  std::vector<std::string> runtimes;
  for (const std::string& word : words) {
    const std::string& choice = choices[parse_choice(word, choices)];
    if (std::ranges::count(all, choice) == 0 && words.size() != 1)
      throw std::runtime_error("'" + choice + "' must stand alone");
    if (choice == "auto") return std::nullopt;
    if (choice == "all") return all;
    if (choice != "none") runtimes.push_back(choice);
  }
  return runtimes;
}

void run_record(const RecordOptions& options) {
  if (options.session.command.empty()) throw std::runtime_error("no command to run: strobo record -- COMMAND...");
  if (options.session.output == "-")
    throw std::runtime_error("standard output is the command's; give -o a file's name");
  session::Options run = options.session;
  run.settings = settings_for(options);
  Narrator narrator(options);
  platform::end_like(session::record(run, narrator));
}

}  // namespace strobo::cli
