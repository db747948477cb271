#include "profile/module_map.h"

#include <algorithm>

#include "profile/recording_builder.h"

namespace strobo::profile {

ModuleMap::ModuleMap(std::vector<LoadedModule> modules, RecordingBuilder& builder) : modules_(std::move(modules)) {
  std::ranges::sort(modules_, {},
                    [](const LoadedModule& module) { return std::pair(module.lifetime.from, module.key); });
  for (const LoadedModule& module : modules_) range_starts_.insert(range_starts_.end(), {module.start, module.end});
  std::ranges::sort(range_starts_);
  range_starts_.erase(std::ranges::unique(range_starts_).begin(), range_starts_.end());

  holders_.resize(range_starts_.size());
  for (uint32_t index = 0; index < modules_.size(); ++index) {
    const LoadedModule& module = modules_[index];
    size_t range = std::ranges::lower_bound(range_starts_, module.start) - range_starts_.begin();
    for (; range_starts_[range] < module.end; ++range) {
      builder.charge(4 * sizeof index);
      if (!holders_[range].empty()) {
        uint64_t& replaced_at = modules_[holders_[range].back()].lifetime.until;
        replaced_at = std::min(replaced_at, module.lifetime.from);
      }
      holders_[range].push_back(index);
    }
  }
}

ModuleMap::Answer ModuleMap::find(uint64_t address, uint64_t time) const {
  const auto after = std::ranges::upper_bound(range_starts_, address);
  if (after == range_starts_.begin()) return {};
  const std::vector<uint32_t>& holders = holders_[after - range_starts_.begin() - 1];
  const auto next = std::ranges::upper_bound(holders, time, {}, [&](uint32_t i) { return modules_[i].lifetime.from; });

  Lifetime vacancy;
  if (next != holders.begin()) {
    const LoadedModule& module = modules_[*(next - 1)];
    if (module.lifetime.contains(time)) return {&module, module.lifetime};
    vacancy.from = std::max(module.lifetime.from, module.lifetime.until);
  }
  if (next != holders.end()) vacancy.until = modules_[*next].lifetime.from;
  return {nullptr, vacancy};
}

}  // namespace strobo::profile
