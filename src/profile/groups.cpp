#include "profile/groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <stdexcept>

namespace strobo::profile {
namespace {

std::vector<Group> sum_by(const Profile& profile, const std::function<std::string_view(const Activity&)>& name_of) {
  const std::vector<Activity>& activities = profile.recording().activities;
  std::vector<uint64_t> of_activity(activities.size());
  for (const Row& row : profile.rows()) of_activity[row.activity] += profile.weight(row);
  std::map<std::string_view, uint64_t> weights;
  for (size_t i = 0; i < activities.size(); ++i) {
    if (of_activity[i] != 0) weights[name_of(activities[i])] += of_activity[i];
  }
  std::vector<Group> groups;
  groups.reserve(weights.size());
  for (const auto& [name, weight] : weights) groups.push_back({name, weight});
  std::ranges::sort(groups, {}, [](const Group& group) { return std::pair(~group.weight, group.name); });
  return groups;
}

std::vector<Group> tag_groups(const Profile& profile, std::string_view key) {
  const Recording& recording = profile.recording();
  const StackTree& sets = recording.tag_sets;
  std::vector<std::string_view> values(sets.size(), "[none]");
  for (uint32_t set = 1; set < sets.size(); ++set) {
    const Tag& tag = recording.tags[sets.frame(set)];
    values[set] = recording.texts[tag.key] == key ? recording.texts[tag.value] : values[sets.parent(set)];
  }
  return sum_by(profile, [&](const Activity& activity) { return values[activity.tags]; });
}

}  // namespace

std::vector<Group> state_groups(const Profile& profile) {
  const Recording& recording = profile.recording();
  const auto has_state = [](const Activity& activity) { return activity.program_state != 0; };
  if (recording.session.mode != format::Mode::kStates && std::ranges::none_of(recording.activities, has_state))
    return {};
  return sum_by(profile, [&](const Activity& activity) { return program_state_name(recording, activity); });
}

std::vector<Group> groups_by(const Profile& profile, std::string_view key) {
  const Recording& recording = profile.recording();
  if (std::ranges::any_of(recording.tags, [&](const Tag& tag) { return recording.texts[tag.key] == key; })) {
    return tag_groups(profile, key);
  }
  if (key != "state" && key != "thread" && key != "process") {
    throw std::runtime_error(
        fmt::format("--group-by: '{}' is not state, thread, process or a tag's key; the keys are: {}", key,
                    some_tag_keys(recording)));
  }
  return sum_by(profile, [&](const Activity& activity) {
    const Thread& thread = recording.threads[activity.thread];
    if (key == "state") return program_state_name(recording, activity);
    return key == "thread" ? thread.name : recording.processes[thread.process].name();
  });
}

}  // namespace strobo::profile
