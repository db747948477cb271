#include <algorithm>
#include <ostream>
#include <stdexcept>

#include "export/export.h"
#include "profile/recording_file.h"
#include "reading/content.h"

namespace strobo {
namespace {

profile::Metric metric_of(const profile::Recording& recording, const exports::Format& format, const std::string& name) {
  const std::optional<profile::Metric> metric =
      name.empty() ? format.default_metric(recording) : recording.find_metric(name);
  if (!metric) throw std::runtime_error("there is no metric named '" + name + "'");
  return *metric;
}

std::optional<exports::Clock> clock_of(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const std::vector<std::string> names = exports::clock_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::runtime_error("there is no clock named '" + name + "'");
  return static_cast<exports::Clock>(found - names.begin());
}

std::optional<uint64_t> ns_of(std::optional<std::chrono::nanoseconds> time) {
  if (!time) return std::nullopt;
  if (time->count() < 0)
    throw std::runtime_error("a range counts from the start of the recording, and cannot be negative");
  return time->count();
}

std::vector<std::string> write(const profile::Recording& recording, std::string_view format_name,
                               const ExportOptions& options, const exports::Sink& sink) {
  const exports::Format& format = exports::find_format(format_name);
  const profile::Profile profile(recording, metric_of(recording, format, options.metric),
                                 {options.threads, ns_of(options.from), ns_of(options.to), options.focus,
                                  options.ignore, options.tags, options.states, options.spans});
  std::vector<std::string> warnings = format.write(profile, {.clock = clock_of(options.clock)}, sink);
  warnings.insert(warnings.begin(), profile.warnings().begin(), profile.warnings().end());
  return warnings;
}

}  // namespace

std::vector<std::string> export_formats() { return exports::format_names(); }

Recording::Recording(std::unique_ptr<Content> content) : content_(std::move(content)) {}
Recording::Recording(Recording&&) noexcept = default;
Recording& Recording::operator=(Recording&&) noexcept = default;
Recording::~Recording() = default;

Recording Recording::from_file(const std::string& path) {
  return Recording(std::make_unique<Content>(Content{std::move(profile::RecordingFile(path).recording())}));
}

Recording Recording::from_bytes(std::string_view bytes) {
  return Recording(std::make_unique<Content>(Content{profile::parse_recording(bytes)}));
}

bool Recording::is_whole() const {
  const profile::FileState& file = content_->recording.file;
  return !file.cut && file.damaged_blocks == 0 && file.damaged_records == 0;
}

std::vector<std::string> Recording::export_to(std::ostream& out, std::string_view format,
                                              const ExportOptions& options) const {
  const auto check = [](const std::ostream& stream) {
    if (!stream) throw std::runtime_error("the stream did not take the export");
  };
  std::vector<std::string> warnings = write(content_->recording, format, options, [&](std::string_view bytes) {
    check(out.write(bytes.data(), static_cast<std::streamsize>(bytes.size())));
  });
  check(out.flush());
  return warnings;
}

std::string Recording::export_to_string(std::string_view format, const ExportOptions& options) const {
  std::string text;
  write(content_->recording, format, options, [&](std::string_view bytes) { text += bytes; });
  return text;
}

}  // namespace strobo
