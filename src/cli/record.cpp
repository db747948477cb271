#include "cli/record.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/record_status.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "cli/units.h"
#include "remote/record.h"

namespace strobo::cli {
namespace {

class Narrator final : public session::Listener {
 public:
  explicit Narrator(const RecordOptions& options) : options_(options) {}

  void on_progress(const session::Progress& progress) override {
    if (options_.no_status || progress.elapsed_ns < platform::kSecond / 5) return;
    status_.show(fmt::format(
        "strobo: recording {:.1f} s, {}, {}, {}, {}", static_cast<double>(progress.elapsed_ns) / platform::kSecond,
        options_.sampling.mode == format::Mode::kTrace ? "every call"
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

  void on_part(const std::string& path, const session::Saved& saved, bool has_time) override {
    try {
      if (has_time) store_names(path, options_.symbol_dirs, saved);
      say(fmt::format("wrote {}{}", path_argument(path), has_time ? "" : ", with no time to store its names"));
    } catch (const std::exception& error) {
      say(error.what());
    }
  }

 private:
  const RecordOptions& options_;
  StatusLine status_;
};

}  // namespace

int run_record(const RecordOptions& options) {
  if (options.session.command.empty() && !options.target.id) {
    throw std::runtime_error("no command to run: strobo record -- COMMAND...");
  }
  if (options.session.output == "-") {
    throw std::runtime_error(options.target.id ? "give -o a file's name"
                                               : "standard output is the command's; give -o a file's name");
  }
  remote::Settings asked = options.sampling.settings();
  session::Options run = options.session;
  Narrator narrator(options);
  if (options.target.id) {
    asked.buffer_bytes = run.ring_size || run.every_ns ? 0 : run.trace_size;
    return remote::record(run, options.target.folders(), options.target.find(), asked, narrator) ? 0 : 1;
  }
  run.features = options.sampling.feature_bits();
  run.settings.precise = options.sampling.precise;
  run.settings.mode = asked.mode;
  run.settings.clock = asked.clock;
  run.settings.interval_ns = static_cast<int64_t>(asked.interval_ns);
  std::ranges::copy(asked.threads, run.settings.threads.begin());
  platform::end_like(session::record(run, narrator));
}

}  // namespace strobo::cli
