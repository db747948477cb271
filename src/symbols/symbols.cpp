#include "symbols/symbols.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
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

struct Finder {
  explicit Finder(Options its_options) : options(std::move(its_options)) {}

  Options options;
  FileFinder files{options};
};

// All that names one binary's addresses. It needs nothing of the recording that it was opened for.
struct OpenBinary {
  OpenBinary(const profile::Binary& binary, const std::shared_ptr<Finder>& finder)
      : files(finder->files.find(binary)), code(files.code.get(), files.symbol_table.get()) {
    if (!files.debug_info) return;
    shared_part = finder->files.find_shared_part(*files.debug_info);
    const auto find_split = [finder, own_path = std::string(binary.paths.front())](const std::string& path) {
      const profile::Binary own{.paths = {own_path}};
      const std::string package = finder->files.find_by_name(own, fmt::format("{}.dwp", own.name()));
      return package.empty() ? finder->files.find_by_name(own, profile::file_name(path)) : package;
    };
    debug_info.emplace(*files.debug_info, DebugInfo::Companions{shared_part.get(), find_split});
  }

  BinaryFiles files;
  CodeNames code;
  std::shared_ptr<ElfFile> shared_part;
  std::optional<DebugInfo> debug_info;
};

std::vector<Names> look_up(const profile::Binary& binary, const std::vector<Location*>& locations, OpenBinary& open,
                           const Options& options) {
  std::optional<DebugInfo>& debug_info = open.debug_info;
  std::vector<Names> all;
  all.reserve(locations.size());
  for (const Location* location : locations) all.push_back(names_at(binary, location->address, open.code, debug_info));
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

using Open = std::function<std::shared_ptr<OpenBinary>(const profile::Binary&)>;

size_t name_binaries(profile::Recording& recording, const Options& options, const Open& open_binary) {
  std::map<uint32_t, std::vector<Location*>> of_binary;
  for (Location& location : recording.locations) {
    if (location.binary != profile::kNone && !recording.binaries[location.binary].is_script)
      of_binary[location.binary].push_back(&location);
  }

  const bool is_private = recording.is_private();
  size_t begun = 0;
  size_t improved = 0;
  for (auto& [index, locations] : of_binary) {
    profile::Binary& binary = recording.binaries[index];
    const std::string activity = fmt::format("Naming {} ({} of {})", binary.name(), ++begun, of_binary.size());
    options.progress(activity);
    const std::shared_ptr<OpenBinary> open = open_binary(binary);
    options.progress(activity);
    binary.coverage = std::max(binary.coverage, open->files.coverage);
    std::ranges::sort(locations, {}, &Location::address);
    std::vector<Names> all = look_up(binary, locations, *open, options);
    if (is_private) {
      for (Names& names : all) std::ranges::for_each(names.frames, cut_paths);
    }
    for (size_t i = 0; i < all.size(); ++i) improved += store_if_better(all[i], *locations[i], recording.texts) ? 1 : 0;
  }
  return improved;
}

}  // namespace

size_t add_names(profile::Recording& recording, const Options& options) {
  const auto finder = std::make_shared<Finder>(options);
  return name_binaries(recording, options,
                       [&](const profile::Binary& binary) { return std::make_shared<OpenBinary>(binary, finder); });
}

struct Namer::Shelf {
  using Clock = std::chrono::steady_clock;
  struct Entry {
    std::shared_ptr<OpenBinary> open;
    Clock::time_point used_at;
  };
  std::map<std::string, Entry> entries;
};

Namer::Namer() : shelf_(std::make_unique<Shelf>()) {}
Namer::~Namer() = default;

size_t Namer::add_names(profile::Recording& recording, const Options& options) {
  const Shelf::Clock::time_point now = Shelf::Clock::now();
  std::erase_if(shelf_->entries,
                [&](const auto& entry) { return now - entry.second.used_at > std::chrono::minutes(10); });
  std::shared_ptr<Finder> finder;
  return name_binaries(recording, options, [&](const profile::Binary& binary) {
    Shelf::Entry& entry = shelf_->entries[fmt::format("{} {} {} {}", binary.file_size, binary.file_modified,
                                                      profile::to_hex(binary.build_id), binary.paths.front())];
    entry.used_at = now;
    if (entry.open && entry.open->files.code) return entry.open;
    if (!finder) finder = std::make_shared<Finder>(options);
    return entry.open = std::make_shared<OpenBinary>(binary, finder);
  });
}

}  // namespace strobo::symbols
