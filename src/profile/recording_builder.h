#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>

#include "format/records.h"
#include "profile/flat_index.h"
#include "profile/hashing.h"
#include "profile/limits.h"
#include "profile/recording.h"

namespace strobo::profile {

// Gives each thing that a file mentions one entry in the recording, made at its first mention, and counts the memory.
class RecordingBuilder {
 public:
  explicit RecordingBuilder(Recording& recording);

  Recording& recording() { return recording_; }

  uint32_t text(std::string_view text);
  std::string_view keep(std::string_view text) { return recording_.texts[this->text(text)]; }

  // The same as text(), cut to the longest that a name may be.
  uint32_t name(std::string_view name) { return name.empty() ? 0 : text(name.substr(0, kMaxNameSize)); }
  uint32_t marker_name(format::MarkerRole role, std::string_view given) {
    return name(role == format::MarkerRole::kFrame ? "frame" : given);
  }

  uint32_t process(uint32_t key);
  uint32_t thread(uint32_t process, uint32_t key);
  uint32_t binary(std::string_view path, std::string_view build_id, uint64_t file_size, uint64_t file_modified);
  uint32_t script(std::string_view path);
  Metric metric(const MetricInfo& info);
  uint32_t location(uint32_t binary, uint64_t address);
  uint32_t activity(const Activity& activity);
  uint32_t label(const Label& label);
  uint32_t slice(const Slice& slice);
  uint32_t label_location(uint32_t label, uint32_t slice);  // Either may be kNone.
  uint32_t tag_set(uint32_t rest, const Tag& tag);

  // For memory that is kept elsewhere.
  void charge(uint64_t bytes) { memory_.spend(bytes); }

  // Counts the frames and scopes that are resolved: a few bytes can repeat a deep stack when all its modules differ.
  void work(uint64_t steps) { work_.spend(steps); }
  void allow_work(uint64_t steps) { work_.grant(steps); }

  // About what an entry takes, with its index and the slack in both.
  static constexpr uint64_t kEntrySize = 128;

 private:
  template <typename Index, typename Entry>
  uint32_t intern(Index& index, const typename Index::key_type& key, std::vector<Entry>& entries, const Entry& entry);

  Recording& recording_;
  Budget memory_{kMaxDefinitionBytes, "its processes, threads, modules, addresses and names take over 384 MiB"};
  Budget work_{kFreeExpansion / 4, "its stacks would take too long to resolve"};
  NumberMap<uint32_t> processes_;
  NumberMap<uint32_t> threads_;
  std::map<std::tuple<uint32_t, uint32_t, uint64_t, uint64_t>, uint32_t> binaries_;
  NumberMap<bool> binary_paths_;
  NumberMap<uint32_t> scripts_;
  FlatIndex locations_;
  PairMap<uint32_t> activities_;
  NumberMap<uint32_t> activity_texts_;  // One number for a wait and a program's state, to keep that key short.
  PairMap<uint32_t> labels_;
  PairMap<uint32_t> slices_;
  NumberMap<uint32_t> label_locations_;
  NumberMap<uint32_t> tags_;
};

}  // namespace strobo::profile
