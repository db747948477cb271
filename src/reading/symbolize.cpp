#include "profile/statistics.h"
#include "reading/content.h"
#include "symbols/symbols.h"

namespace strobo {

std::vector<std::string> symbolize(Recording& recording, const std::vector<std::string>& symbol_dirs) {
  profile::Recording& content = recording.content_->recording;
  std::vector<std::string> warnings;
  symbols::add_names(content, {.symbol_dirs = symbol_dirs,
                               .warn = [&](const std::string& sentence) { warnings.push_back(sentence); }});
  for (const uint32_t index : profile::statistics_of(content).binaries_without_names) {
    warnings.push_back("No symbols for " + describe_unnamed(content.binaries[index]));
  }
  return warnings;
}

}  // namespace strobo
