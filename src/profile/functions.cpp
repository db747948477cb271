#include "profile/functions.h"

#include <fmt/core.h>

#include <algorithm>

namespace strobo::profile {
namespace {

enum class Fit : uint8_t { kNo, kPart, kWord, kExact };

Fit fit_of(std::string_view name, std::string_view wanted) {
  if (name == wanted) return Fit::kExact;
  Fit fit = Fit::kNo;
  for (size_t at = name.find(wanted); at != std::string_view::npos; at = name.find(wanted, at + 1)) {
    const std::string_view after = name.substr(at + wanted.size());
    const bool starts_word = at == 0 || name.substr(0, at).ends_with("::");
    if (starts_word && (after.empty() || after.starts_with('(') || after.starts_with('<'))) return Fit::kWord;
    fit = Fit::kPart;
  }
  return fit;
}

}  // namespace

Functions::Functions(const Recording& recording) {
  NumberMap<uint32_t> named;
  NumberMap<uint32_t> made_up;
  const auto intern = [&](NumberMap<uint32_t>& index, const TextTable& texts, uint32_t binary, uint32_t name) {
    const auto [entry, is_new] = index.try_emplace(pack(binary, name), functions_.size());
    if (is_new) functions_.push_back({texts[name], binary == kNone ? "" : recording.binaries[binary].name()});
    return entry->second;
  };
  const auto make_up = [&](uint32_t binary, const std::string& name) {
    return intern(made_up, made_up_names_, binary, made_up_names_.intern(name));
  };

  for (const Location& location : recording.locations) {
    first_frame_.push_back(frames_.size());
    for (const SourceFrame& frame : location.frames) {
      frames_.push_back({intern(named, recording.texts, location.binary, frame.name), frame.file, frame.line});
    }
    if (!location.frames.empty()) continue;
    const std::string name = location.binary == kNone
                                 ? "[unknown code]"
                                 : address_name(recording.binaries[location.binary], location.address);
    frames_.push_back({make_up(location.binary, name)});
  }
  first_frame_.push_back(frames_.size());

  stack_functions_ = functions_.size();
  for (const Activity& activity : recording.activities) {
    waits_.push_back(activity.is_running() ? kNone
                                           : make_up(kNone, fmt::format("[{}]", state_name(recording, activity))));
  }
}

std::vector<bool> Functions::matching(std::string_view name) const {
  std::vector<Fit> fits(functions_.size(), Fit::kNo);
  Fit best = Fit::kPart;
  for (size_t i = 0; i < stack_functions_; ++i) {
    fits[i] = fit_of(functions_[i].name, name);
    best = std::max(best, fits[i]);
  }
  std::vector<bool> matches(fits.size());
  for (size_t i = 0; i < fits.size(); ++i) matches[i] = fits[i] == best;
  return matches;
}

}  // namespace strobo::profile
