#include "symbols/symbols.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>

#include "profile/limits.h"
#include "profile/text.h"
#include "symbols/code_names.h"
#include "symbols/dwarf.h"
#include "symbols/file_finder.h"
#include "symbols/pdb.h"

namespace strobo::symbols {
namespace {

using profile::Coverage;
using profile::Location;
using profile::Origin;

struct Names {
  Origin origin = Origin::kUnnamed;
  std::vector<DebugFrame> frames;
};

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
    if (!files.pdb.bytes.empty()) open_pdb(finder->options);
    if (files.debug_info) open_dwarf(binary, finder);
  }

  Coverage coverage() const { return dwarf || (pdb && pdb->has_lines()) ? Coverage::kLines : files.coverage; }

  void open_pdb(const Options& options) try {
    pdb = Pdb::read(files.pdb, files.code.get());
    files.needs_llvm |= !pdb;
    if (pdb) files.coverage = std::max(files.coverage, Coverage::kSymbols);
  } catch (const std::runtime_error& error) {
    options.warn(fmt::format("{} was not used: {}.", files.pdb.path, error.what()));
  }

  void open_dwarf(const profile::Binary& binary, const std::shared_ptr<Finder>& finder) {
    shared_part = finder->files.find_shared_part(*files.debug_info);
    const auto find_split = [finder, own_path = std::string(binary.paths.front())](const std::string& path) {
      const profile::Binary own{.paths = {own_path}};
      const std::string package = finder->files.find_by_name(own, fmt::format("{}.dwp", own.name()));
      return package.empty() ? finder->files.find_by_name(own, profile::file_name(path)) : package;
    };
    dwarf = Dwarf::read(*files.debug_info, {shared_part.get(), find_split});
    // Beside a PDB, the DWARF is only that of MinGW's runtime.
    files.needs_llvm |= !dwarf && !pdb;
  }

  BinaryFiles files;
  CodeNames code;
  std::shared_ptr<ObjectFile> shared_part;
  std::unique_ptr<Dwarf> dwarf;
  std::unique_ptr<Pdb> pdb;
};

// A part that was moved out of a function gets its name, by way of the unwind tables.
std::optional<FunctionName> name_in_pdb(uint64_t address, OpenBinary& open) {
  const std::optional<uint64_t> start = open.code.function_start(address);
  if (start && *start != address) {
    std::vector<DebugFrame> frames = open.pdb->frames_at(*start);
    if (!frames.empty() && !frames.front().function.name.empty()) return std::move(frames.front().function);
  }
  std::optional<FunctionName> name = open.pdb->public_at(address);
  return name || !start ? name : open.pdb->public_at(*start);
}

Names names_at(const profile::Binary& binary, uint64_t address, OpenBinary& open) {
  Names names{Origin::kDebugInfo, open.pdb ? open.pdb->frames_at(address) : std::vector<DebugFrame>()};
  const bool is_named_by_pdb = !names.frames.empty() && !names.frames.front().function.name.empty();
  if (names.frames.empty() && open.dwarf) names.frames = open.dwarf->frames_at(address);
  if (names.frames.empty()) names = {Origin::kSymbol, std::vector<DebugFrame>(1)};
  for (DebugFrame& frame : std::span(names.frames).subspan(1)) {
    if (frame.function.name.empty()) frame.function.name = "[inlined function]";
  }
  if (is_named_by_pdb) return names;

  // The symbol comes before DWARF, so that a function has one name with or without it.
  FunctionName& function = names.frames.front().function;
  std::optional<FunctionName> symbol = open.pdb ? name_in_pdb(address, open) : std::nullopt;
  if (!symbol) symbol = open.code.name_at(address);
  if (symbol) function = std::move(*symbol);
  if (!function.name.empty()) return names;
  const std::optional<uint64_t> start = open.code.function_start(address);
  if (!start) return {};
  function.name = profile::address_name(binary, *start);
  names.origin = Origin::kUnwindRange;
  return names;
}

std::vector<Names> look_up(const profile::Binary& binary, const std::vector<Location*>& locations, OpenBinary& open,
                           const Options& options) {
  std::vector<Names> all;
  all.reserve(locations.size());
  for (const Location* location : locations) all.push_back(names_at(binary, location->address, open));
  tell_overloads_apart(all);
  if (open.dwarf && !open.dwarf->missing_files().empty()) {
    const std::vector<std::string>& missing = open.dwarf->missing_files();
    options.warn(fmt::format("{}{} missing or from another build, so {} lacks some inlined functions.", missing.front(),
                             missing.size() == 1 ? " is" : fmt::format(" and {} more are", missing.size() - 1),
                             binary.name()));
  }
  return all;
}

void warn_of_llvm(const std::set<std::string_view>& without_names, const std::set<std::string_view>& without_lines,
                  const Options& options) {
  if (without_names.empty() && without_lines.empty()) return;
  options.warn(fmt::format(
      "This strobo was built without LLVM, so it has no {} for {}. `strobo symbolize` from a build with LLVM can add "
      "them, on any system.",
      without_names.empty() ? "lines or inlined functions" : "names",
      profile::some_of(without_names.empty() ? without_lines : without_names)));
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
  std::set<std::string_view> without_names, without_lines;
  for (auto& [index, locations] : of_binary) {
    profile::Binary& binary = recording.binaries[index];
    const std::string activity = fmt::format("Naming {} ({} of {})", binary.name(), ++begun, of_binary.size());
    options.progress(activity);
    const std::shared_ptr<OpenBinary> open = open_binary(binary);
    options.progress(activity);
    std::ranges::sort(locations, {}, &Location::address);
    std::vector<Names> all = look_up(binary, locations, *open, options);
    binary.coverage = std::max(binary.coverage, open->coverage());
    if (open->files.needs_llvm && binary.coverage < Coverage::kLines)
      (binary.coverage < Coverage::kSymbols ? without_names : without_lines).insert(binary.name());
    if (is_private) {
      for (Names& names : all) std::ranges::for_each(names.frames, cut_paths);
    }
    for (size_t i = 0; i < all.size(); ++i) improved += store_if_better(all[i], *locations[i], recording.texts) ? 1 : 0;
  }
  warn_of_llvm(without_names, without_lines, options);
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
