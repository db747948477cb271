#include "symbols/symbols.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "profile/limits.h"
#include "profile/text.h"
#include "symbols/code_names.h"
#include "symbols/debug_info.h"
#include "symbols/file_finder.h"

namespace strobo::symbols {
namespace {

using profile::Location;
using profile::Origin;

struct Names {
  Origin origin = Origin::kUnnamed;
  std::vector<DebugFrame> frames;
};

Names names_at(const profile::Binary& binary, uint64_t address, CodeNames& code, std::optional<DebugInfo>& debug_info) {
  Names names{Origin::kDebugInfo, debug_info ? debug_info->frames_at(address) : std::vector<DebugFrame>()};
  if (names.frames.empty()) names = {Origin::kSymbol, std::vector<DebugFrame>(1)};
  for (DebugFrame& frame : std::span(names.frames).subspan(1)) {
    if (frame.function.name.empty()) frame.function.name = "[inlined function]";
  }

  // The symbol comes first, so that a function has one name with or without debug information.
  FunctionName& function = names.frames.front().function;
  if (std::optional<FunctionName> symbol = code.name_at(address)) function = std::move(*symbol);
  if (!function.name.empty()) return names;
  const std::optional<uint64_t> start = code.function_start(address);
  if (!start) return {};
  function.name = profile::address_name(binary, *start);
  names.origin = Origin::kUnwindRange;
  return names;
}

// Parameters make names long, so only overloads that both appear get them.
void tell_overloads_apart(std::vector<Names>& all) {
  std::map<std::string, std::optional<std::string>> only_parameters;
  for (const Names& names : all) {
    for (const DebugFrame& frame : names.frames) {
      const auto& [name, parameters] = frame.function;
      if (parameters.empty()) continue;
      std::optional<std::string>& only = only_parameters.try_emplace(name, parameters).first->second;
      if (only != parameters) only.reset();
    }
  }
  for (Names& names : all) {
    for (DebugFrame& frame : names.frames) {
      auto& [name, parameters] = frame.function;
      if (!parameters.empty() && !only_parameters.at(name)) name += parameters;
    }
  }
}

std::vector<Names> look_up(const profile::Binary& binary, const std::vector<Location*>& locations,
                           const BinaryFiles& files, FileFinder& finder, const Options& options) {
  CodeNames code(files.code.get(), files.symbol_table.get());
  std::shared_ptr<ElfFile> shared_part;
  std::optional<DebugInfo> debug_info;
  if (files.debug_info) {
    shared_part = finder.find_shared_part(*files.debug_info);
    const auto find_split = [&](const std::string& path) {
      const std::string package = finder.find_by_name(binary, fmt::format("{}.dwp", binary.name()));
      return package.empty() ? finder.find_by_name(binary, profile::file_name(path)) : package;
    };
    debug_info.emplace(*files.debug_info, DebugInfo::Companions{shared_part.get(), find_split});
  }

  std::vector<Names> all;
  all.reserve(locations.size());
  for (const Location* location : locations) all.push_back(names_at(binary, location->address, code, debug_info));
  tell_overloads_apart(all);
  if (debug_info && !debug_info->missing_files().empty()) {
    const std::vector<std::string>& missing = debug_info->missing_files();
    options.warn(fmt::format("{}{} missing or from another build, so {} lacks some inlined functions.", missing.front(),
                             missing.size() == 1 ? " is" : fmt::format(" and {} more are", missing.size() - 1),
                             binary.name()));
  }
  return all;
}

void cut_paths(DebugFrame& frame) {
  frame.file = std::string(profile::file_name(frame.file));
  frame.function.name = without_folders(std::move(frame.function.name));
}

bool store_if_better(const Names& names, Location& location, profile::TextTable& texts) {
  if (std::pair(names.origin, names.frames.size()) <= std::pair(location.origin, location.frames.size())) return false;
  const auto intern = [&](std::string_view text) { return texts.intern(text.substr(0, profile::kMaxNameSize)); };
  location.origin = names.origin;
  location.frames.clear();
  for (const DebugFrame& frame : names.frames) {
    location.frames.push_back({intern(frame.function.name), intern(frame.file), frame.line});
  }
  return true;
}

}  // namespace

size_t add_names(profile::Recording& recording, const Options& options) {
  std::map<uint32_t, std::vector<Location*>> of_binary;
  for (Location& location : recording.locations) {
    if (location.binary != profile::kNone && !recording.binaries[location.binary].is_script)
      of_binary[location.binary].push_back(&location);
  }

  FileFinder finder(options);
  const bool is_private = recording.is_private();
  size_t begun = 0;
  size_t improved = 0;
  for (auto& [index, locations] : of_binary) {
    profile::Binary& binary = recording.binaries[index];
    const std::string activity = fmt::format("Naming {} ({} of {})", binary.name(), ++begun, of_binary.size());
    options.progress(activity);
    const BinaryFiles files = finder.find(binary);
    options.progress(activity);
    binary.coverage = std::max(binary.coverage, files.coverage);
    std::ranges::sort(locations, {}, &Location::address);
    std::vector<Names> all = look_up(binary, locations, files, finder, options);
    if (is_private) {
      for (Names& names : all) std::ranges::for_each(names.frames, cut_paths);
    }
    for (size_t i = 0; i < all.size(); ++i) improved += store_if_better(all[i], *locations[i], recording.texts) ? 1 : 0;
  }
  return improved;
}

}  // namespace strobo::symbols
