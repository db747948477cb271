#include "session/code_watch.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "platform/clock.h"
#include "platform/launch.h"

namespace strobo::session {

// Reading a process's mappings holds it up, so that is done ever more rarely.
void CodeWatch::look(const std::vector<uint32_t>& pids, int64_t now) {
  constexpr int64_t kFirstGap = 200 * platform::kMillisecond;
  std::erase_if(searches_, [&](const auto& entry) { return !std::ranges::binary_search(pids, entry.first); });
  for (const uint32_t pid : pids) {
    Search& search = searches_.try_emplace(pid, Search{now + kFirstGap, kFirstGap}).first->second;
    if (now >= search.due) {
      const std::string dump = platform::mapped_file(pid, profile::jit_dump_name(pid));
      if (!dump.empty()) seen_[pid].jit_dump = dump;
      search.gap *= 2;
      search.due = dump.empty() ? now + search.gap : platform::kNever;
    }

    std::error_code absent;
    const uint64_t bytes = std::filesystem::file_size(profile::perf_map_path(pid), absent);
    if (absent) continue;
    profile::CodeFiles& files = seen_[pid];
    if (files.folder.empty()) files.folder = platform::working_folder(pid);
    // One that has shrunk was begun again.
    while (!files.perf_map_sizes.empty() && files.perf_map_sizes.back().bytes >= bytes) files.perf_map_sizes.pop_back();
    files.perf_map_sizes.push_back({static_cast<uint64_t>(now), bytes});
  }
}

// Those that are gone at two calls in a row, since the file between may still have their samples.
void CodeWatch::forget_the_gone() {
  for (const uint32_t pid : std::exchange(gone_, {})) {
    if (!searches_.contains(pid)) seen_.erase(pid);
  }
  for (const auto& [pid, files] : seen_) {
    if (!searches_.contains(pid)) gone_.push_back(pid);
  }
}

}  // namespace strobo::session
