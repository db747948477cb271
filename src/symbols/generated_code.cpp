#include "symbols/generated_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "profile/limits.h"
#include "profile/quantities.h"
#include "profile/recording_writer.h"
#include "profile/text.h"
#include "symbols/code_lists.h"
#include "symbols/own_file.h"

namespace strobo::symbols {
namespace {

namespace fs = std::filesystem;
using profile::CodeFiles;
using profile::kNone;
using profile::Recording;

// For each process, the addresses in its stacks that nothing has named, in order.
std::vector<std::vector<uint64_t>> unknown_addresses(const Recording& recording) {
  std::vector<std::vector<uint64_t>> addresses(recording.processes.size());
  std::vector<std::vector<uint32_t>> stacks(recording.processes.size());
  std::vector<uint32_t> seen_in(recording.stacks.size(), kNone);
  const auto note = [&](uint32_t process, uint32_t stack) {
    if (std::exchange(seen_in[stack], process) != process) stacks[process].push_back(stack);
  };
  const auto process_of = [&](uint32_t activity) {
    return recording.threads[recording.activities[activity].thread].process;
  };
  for (size_t i = 0; i < recording.samples.size(); ++i)
    note(process_of(recording.samples.activity[i]), recording.samples.stack[i]);
  for (const profile::Amount& amount : recording.amounts) note(process_of(amount.activity), amount.stack);
  for (const profile::Marker& marker : recording.markers) note(marker.process, marker.stack);

  std::ranges::fill(seen_in, kNone);
  for (uint32_t process = 0; process < stacks.size(); ++process) {
    for (uint32_t node : stacks[process]) {
      for (; node != profile::StackTree::kRoot && std::exchange(seen_in[node], process) != process;
           node = recording.stacks.parent(node)) {
        const profile::Location& location = recording.instruction(recording.stacks.frame(node));
        if (location.is_unknown_code()) addresses[process].push_back(location.address);
      }
    }
    std::ranges::sort(addresses[process]);
  }
  return addresses;
}

// The Code records of one process.
class CodeWriter {
 public:
  CodeWriter(const Recording& recording, const profile::Process& process, const CodeFiles& seen,
             const std::vector<uint64_t>& addresses, profile::BlockEncoder& blocks)
      : recording_(recording), process_(process), sizes_(seen.perf_map_sizes), addresses_(addresses), blocks_(blocks) {}

  // Returns whether the file was there to be used.
  bool read(const fs::path& path, const Options& options) try {
    const std::optional<OwnFile> file = read_own_file(path.string());
    if (!file || is_left_over(*file)) return false;
    const bool is_map = path.extension() == ".map";
    const std::string fault = (is_map ? read_perf_map : read_jit_dump)(
        file->bytes, [&](const ListedCode& code) { add(code, is_map ? time_of(code.file_offset) : code.time); });
    blocks_.add_chunk(process_.key, records_);
    if (!fault.empty()) options.warn(fmt::format("{} {}.", path.string(), fault));
    if (undated_reuses_ != 0) {
      options.warn(fmt::format("{} does not say when {} other code, so samples there have the latest name.",
                               path.string(),
                               profile::format_count(undated_reuses_, "function replaced", "functions replaced")));
    }
    return !held_.empty();
  } catch (const std::runtime_error& error) {
    options.warn(fmt::format("{} {}.", path.string(), error.what()));
    return false;
  }

 private:
  // From an earlier process with the same id. The library does not know when its process began.
  bool is_left_over(const OwnFile& file) const {
    constexpr uint64_t kCoarsestFileTime = 2'000'000'000;
    const bool saw_start = !recording_.session.by_library && !recording_.session.joins_late;
    return saw_start && file.modified_ns + kCoarsestFileTime < recording_.session.unix_time;
  }

  // The last moment at which the perf map was seen without this entry.
  uint64_t time_of(uint64_t offset) const {
    const auto first_with = std::ranges::lower_bound(sizes_, offset, {}, &CodeFiles::Size::bytes);
    return first_with == sizes_.begin() ? 0 : std::prev(first_with)->time;
  }

  // Code may be listed after it has run, so the first at an address is taken to have been there from the start.
  void add(const ListedCode& code, uint64_t time) {
    const auto first = std::ranges::lower_bound(addresses_, code.start);
    if (first == addresses_.end() || *first >= code.end) return;
    bool replaces = false;
    for (auto held = held_.upper_bound(code.start); held != held_.end() && held->second.start < code.end;
         held = held_.erase(held)) {
      replaces = true;
      undated_reuses_ += time == 0 && held->second.name != code.name ? 1 : 0;
      taken_.insert({held->second.start, held->first});
    }
    held_[code.end] = {code.start, code.name};
    write(code, replaces || has_been_taken(code) ? time : 0);
  }

  bool has_been_taken(const ListedCode& code) const {
    const auto after = taken_.lower_bound({code.end, 0});
    return after != taken_.begin() && std::prev(after)->second > code.start;
  }

  void write(const ListedCode& code, uint64_t time) {
    constexpr size_t kChunkSize = 64 << 10, kMostLines = 64 << 10;
    const size_t count = std::min(code.lines.size(), kMostLines);
    std::vector<uint8_t> lines(2 * count * format::kMaxVarintSize);
    uint8_t* end = lines.data();
    for (size_t i = 0; i < count; ++i) {
      end = format::put_varint(format::put_varint(end, code.lines[i].first),
                               i + 1 < kMostLines ? code.lines[i].second : 0);
    }
    const std::string_view name = code.name.empty() && !code.has_gone ? "(anonymous)" : code.name;
    const std::string_view file = recording_.is_private() ? profile::file_name(code.file) : code.file;
    profile::append_record(
        records_, format::Code{time, code.start, code.end, name.substr(0, profile::kMaxNameSize),
                               file.substr(0, profile::kMaxNameSize), code.line, format::text_of({lines.data(), end})});
    if (records_.size() >= kChunkSize) blocks_.add_chunk(process_.key, std::exchange(records_, {}));
  }

  struct Held {
    uint64_t start;
    std::string_view name;
  };

  const Recording& recording_;
  const profile::Process& process_;
  const std::vector<CodeFiles::Size>& sizes_;
  const std::vector<uint64_t>& addresses_;
  profile::BlockEncoder& blocks_;
  std::vector<uint8_t> records_;
  std::map<uint64_t, Held> held_;                  // By end. None overlap.
  std::set<std::pair<uint64_t, uint64_t>> taken_;  // The ranges of code that has been replaced.
  uint64_t undated_reuses_ = 0;
};

// The better kind first.
std::vector<fs::path> candidates(uint32_t pid, const CodeFiles& seen, const Options& options) {
  const fs::path map = profile::perf_map_path(pid), dump = profile::jit_dump_name(pid);
  std::vector<fs::path> paths = {seen.jit_dump};
  for (const fs::path folder : options.symbol_dirs) paths.insert(paths.end(), {folder / dump, folder / map.filename()});
  paths.insert(paths.end(), {seen.folder / dump, map.parent_path() / dump, map});
  return paths;
}

}  // namespace

std::string find_generated_code(const Recording& recording, const profile::CodeFilesByPid& seen,
                                const Options& options) {
  if (std::ranges::none_of(recording.locations, &profile::Location::is_unknown_code)) return "";
  const std::vector<std::vector<uint64_t>> addresses = unknown_addresses(recording);
  profile::BlockEncoder blocks;
  bool has_found = false;
  for (size_t i = 0; i < addresses.size(); ++i) {
    const profile::Process& process = recording.processes[i];
    const CodeFiles files = seen.contains(process.pid) ? seen.at(process.pid) : CodeFiles{};
    has_found |= !addresses[i].empty() &&
                 std::ranges::any_of(candidates(process.pid, files, options), [&](const fs::path& path) {
                   return CodeWriter(recording, process, files, addresses[i], blocks).read(path, options);
                 });
  }
  return has_found ? blocks.take_blocks() : "";
}

}  // namespace strobo::symbols
