#include "cli/hints.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/text.h"
#include "profile/caveats.h"

namespace strobo::cli {

std::optional<std::string> missing_names_hint(const profile::Profile& profile, const std::string& path) {
  constexpr size_t kMostModules = 3;
  const profile::Recording& recording = profile.recording();
  if (recording.is_private() && privacy_hint(recording, statistics_of(recording))) return {};
  std::vector<uint64_t> weights(recording.binaries.size());
  uint64_t unknown_code = 0;
  for (const profile::Row& row : profile.rows()) {
    // A label's own time is that of the code just before it.
    uint32_t stack = row.stack;
    const auto is_label = [](const profile::Location& at) { return at.label != profile::kNone; };
    while (stack != profile::StackTree::kRoot && is_label(recording.instruction(recording.stacks.frame(stack))))
      stack = recording.stacks.parent(stack);
    if (stack == profile::StackTree::kRoot) continue;
    const profile::Location& leaf = recording.instruction(recording.stacks.frame(stack));
    if (lacks_symbols(recording, leaf)) weights[leaf.binary] += profile.weight(row);
    if (leaf.is_unknown_code()) unknown_code += profile.weight(row);
  }
  if (recording.has_times && unknown_code > profile.total() / 10) {
    return fmt::format(
        "Generated code has no names. Record with --runtimes all or, once its runtime has written a perf map (the JVM "
        "does as it exits): strobo symbolize {}",
        path_argument(path));
  }

  std::vector<std::string> modules;
  for (auto most = std::ranges::max_element(weights);
       most != weights.end() && *most > profile.total() / 10 && modules.size() < kMostModules;
       most = std::ranges::max_element(weights)) {
    const profile::Binary& binary = recording.binaries[most - weights.begin()];
    modules.push_back(fmt::format("{} ({})", binary.name(), why_unnamed(binary)));
    *most = 0;
  }
  if (modules.empty()) return {};
  return fmt::format("No symbols for {}. To add them: strobo symbolize {} --symbol-dir DIR", fmt::join(modules, ", "),
                     path_argument(path));
}

}  // namespace strobo::cli
