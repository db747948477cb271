#include "profile/recording.h"

#include <fmt/core.h>

#include <algorithm>

#include "profile/text.h"

namespace strobo::profile {
namespace {

// No real file's name is longer. This bounds the many names that are made from one.
constexpr size_t kMaxFileNameSize = 255;

}  // namespace

std::string_view Process::name() const {
  return executable.empty() ? "[unknown process]" : file_name(executable).substr(0, kMaxFileNameSize);
}

std::string_view Binary::name() const { return file_name(paths.front()).substr(0, kMaxFileNameSize); }

std::vector<std::string_view> Recording::features() const {
  std::vector<std::string_view> names;
  for (size_t start = 0; start < session.features.size();) {
    const size_t comma = std::min(session.features.find(',', start), session.features.size());
    if (comma != start) names.push_back(session.features.substr(start, comma - start));
    start = comma + 1;
  }
  return names;
}

bool Recording::is_private() const { return std::ranges::count(features(), "privacy") != 0; }

std::vector<Metric> Recording::present_metrics() const {
  std::vector<Metric> present;
  for (size_t i = 0; i < metrics.size(); ++i) {
    if (metrics[i].present) present.push_back(static_cast<Metric>(i));
  }
  return present;
}

std::optional<Metric> Recording::find_metric(std::string_view name) const {
  const auto found = std::ranges::find(metrics, name, &MetricInfo::name);
  return found == metrics.end() ? std::nullopt : std::optional(static_cast<Metric>(found - metrics.begin()));
}

std::string_view program_state_name(const Recording& recording, const Activity& activity) {
  return activity.program_state == 0 ? "none" : recording.texts[activity.program_state];
}

std::string state_name(const Recording& recording, const Activity& activity) {
  if (activity.wall_only) return "unknown";
  if (activity.is_running()) return "running";
  if (activity.traced) return "waiting";  // Two clocks cannot tell why.
  if (activity.state == format::ThreadState::kRunnable) return "runnable";
  return activity.wait == 0 ? "blocked" : fmt::format("blocked: {}", recording.texts[activity.wait]);
}

std::string address_name(const Binary& binary, uint64_t address) {
  return fmt::format("{}+{:#x}", binary.name(), address);
}

}  // namespace strobo::profile
