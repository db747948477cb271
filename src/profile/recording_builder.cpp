#include "profile/recording_builder.h"

namespace strobo::profile {

RecordingBuilder::RecordingBuilder(Recording& recording) : recording_(recording) {
  // In the order of Placeholder.
  for (const char* name : {"[cut stack]", "[omitted frames]", "[unsampled]", "[process start-up]",
                           "[stack unavailable]", "[unknown frame]", "[no stack]"}) {
    recording_.locations.push_back({.frames = {{.name = text(name)}}});
  }
}

template <typename Index, typename Entry>
uint32_t RecordingBuilder::intern(Index& index, const typename Index::key_type& key, std::vector<Entry>& entries,
                                  const Entry& entry) {
  const auto [found, is_new] = index.try_emplace(key, entries.size());
  if (is_new) {
    charge(kEntrySize + sizeof(Entry));
    entries.push_back(entry);
  }
  return found->second;
}

uint32_t RecordingBuilder::text(std::string_view text) {
  const size_t known = recording_.texts.size();
  const uint32_t id = recording_.texts.intern(text);
  if (id == known) charge(kEntrySize + text.size());
  return id;
}

uint32_t RecordingBuilder::process(uint32_t key) {
  return intern(processes_, key, recording_.processes, Process{.key = key});
}

uint32_t RecordingBuilder::thread(uint32_t process, uint32_t key) {
  return intern(threads_, pack(process, key), recording_.threads, Thread{.process = process});
}

uint32_t RecordingBuilder::binary(std::string_view path, std::string_view build_id, uint64_t file_size,
                                  uint64_t file_modified) {
  const uint32_t path_text = text(path.substr(0, kMaxNameSize));
  const uint32_t id_text = text(build_id.substr(0, kMaxNameSize));
  if (id_text != 0) file_size = file_modified = 0;
  const Binary binary{.build_id = recording_.texts[id_text], .file_size = file_size, .file_modified = file_modified};
  const uint32_t index =
      intern(binaries_, {id_text, id_text == 0 ? path_text : 0, file_size, file_modified}, recording_.binaries, binary);
  if (binary_paths_.try_emplace(pack(index, path_text)).second) {
    charge(kEntrySize);
    recording_.binaries[index].paths.push_back(recording_.texts[path_text]);
  }
  return index;
}

uint32_t RecordingBuilder::script(std::string_view path) {
  const uint32_t path_text = name(path.empty() ? "[script]" : path);
  return intern(scripts_, path_text, recording_.binaries,
                Binary{.paths = {recording_.texts[path_text]}, .coverage = Coverage::kLines, .is_script = true});
}

Metric RecordingBuilder::metric(const MetricInfo& info) {
  if (!recording_.find_metric(info.name)) recording_.metrics.push_back(info);
  return *recording_.find_metric(info.name);
}

uint32_t RecordingBuilder::location(uint32_t binary, uint64_t address) {
  const uint32_t index = locations_.find_or_add(address, binary, recording_.locations.size());
  if (index == recording_.locations.size()) {
    charge(kEntrySize + sizeof(Location));
    recording_.locations.push_back({.binary = binary, .address = address});
  }
  return index;
}

uint32_t RecordingBuilder::activity(const Activity& activity) {
  const uint32_t traits = static_cast<uint32_t>(activity.state) | static_cast<uint32_t>(activity.end) << 8 |
                          uint32_t{activity.has_own_stack} << 16 | uint32_t{activity.shortened} << 17 |
                          uint32_t{activity.wall_only} << 18 | uint32_t{activity.traced} << 19 |
                          uint32_t{activity.begins_call} << 20 |
                          (activity.metric ? static_cast<uint32_t>(*activity.metric) + 1 : 0) << 21;
  const uint64_t both = pack(activity.wait, activity.program_state);
  const uint32_t texts = both == 0 ? 0 : activity_texts_.try_emplace(both, activity_texts_.size() + 1).first->second;
  return intern(activities_, {pack(activity.thread, texts), pack(activity.tags, traits)}, recording_.activities,
                activity);
}

uint32_t RecordingBuilder::label(const Label& label) {
  return intern(labels_, {pack(label.name, label.category), label.text}, recording_.labels, label);
}

uint32_t RecordingBuilder::slice(const Slice& slice) {
  return intern(slices_, {pack(slice.host, slice.previous), slice.until}, recording_.slices, slice);
}

uint32_t RecordingBuilder::label_location(uint32_t label, uint32_t slice) {
  return intern(label_locations_, pack(label, slice), recording_.locations, Location{.label = label, .slice = slice});
}

uint32_t RecordingBuilder::tag_set(uint32_t rest, const Tag& tag) {
  const uint32_t known = recording_.tag_sets.size();
  const uint32_t set = recording_.tag_sets.child(rest, intern(tags_, pack(tag.key, tag.value), recording_.tags, tag));
  if (set == known) charge(kEntrySize / 4);
  return set;
}

}  // namespace strobo::profile
