#include "cli/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/record_status.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "cli/units.h"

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
        format_count(progress.samples, "sample", "samples"), format_count(progress.processes, "process", "processes"),
        format_count(progress.threads, "thread", "threads"), format_size(progress.file_size)));
  }

  void on_suspend() override { status_.clear(); }
  void on_message(const std::string& text) override { say(text); }

  // Whatever goes wrong here, the command's exit status still passes through.
  void on_saved(const session::Saved& saved) override {
    status_.clear();
    if (saved.earlier) say("this run failed, so the earlier recording is kept as " + shell_quoted(*saved.earlier));
    try {
      if (saved.can_be_read) finish_recording(options_.session.output, options_.symbol_dirs, saved.held_files);
    } catch (const std::exception& error) {
      say(error.what());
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
