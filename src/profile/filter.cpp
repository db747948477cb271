#include "profile/filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "profile/text.h"

namespace strobo::profile {
namespace {

using Names = std::set<std::string_view>;

bool thread_matches(const Thread& thread, const std::string& word) {
  return contains_any_case(thread.name, word) || word == std::to_string(thread.tid) ||
         (thread.is_main && word.size() == 4 && contains_any_case(word, "main"));
}

bool has(const Chooser::Words& words, std::string_view name) { return std::ranges::find(words, name) != words.end(); }

Chooser::Words missing_from(const Names& names, Chooser::Words words) {
  std::erase_if(words, [&](const std::string& word) { return names.contains(word); });
  return words;
}

std::string either(const Chooser::Words& words) { return fmt::format("'{}'", fmt::join(words, "' or '")); }

// For each node, whether its path has a marked frame.
std::vector<bool> paths_with(const StackTree& tree, const std::vector<bool>& marked) {
  std::vector<bool> on_path(tree.size());
  for (uint32_t node = 1; node < tree.size(); ++node)
    on_path[node] = on_path[tree.parent(node)] || marked[tree.frame(node)];
  return on_path;
}

}  // namespace

std::string some_tag_keys(const Recording& recording) {
  Names keys;
  for (const Tag& tag : recording.tags) keys.insert(recording.texts[tag.key]);
  return some_of(keys);
}

void Chooser::complain(const std::string& sentence, bool leaves_nothing) {
  if (leaves_nothing) throw std::runtime_error(sentence);
  warnings_.push_back(sentence);
}

std::vector<bool> Chooser::threads(const Words& words) {
  const std::vector<Thread>& threads = recording_.threads;
  std::vector<bool> chosen(threads.size());
  Words unmatched;
  for (const std::string& word : words) {
    bool matched = false;
    for (size_t i = 0; i < threads.size(); ++i) {
      if (thread_matches(threads[i], word)) chosen[i] = matched = true;
    }
    if (!matched) unmatched.push_back(word);
  }
  if (!unmatched.empty()) {
    Names names;
    for (const Thread& thread : threads) names.insert(thread.name);
    complain(fmt::format("--threads: no thread matches {}; the recording has {}", either(unmatched), some_of(names)),
             unmatched.size() == words.size());
  }
  return chosen;
}

std::vector<bool> Chooser::stacks_with(const Words& names, std::string_view option, bool required) {
  std::vector<bool> at_location(recording_.locations.size());
  Words unmatched;
  for (const std::string& name : names) {
    const std::vector<bool> matches = functions_.matching(name);
    if (std::ranges::count(matches, true) == 0) unmatched.push_back(name);
    for (uint32_t location = 0; location < at_location.size(); ++location) {
      for (const Frame& frame : functions_.at(location)) {
        if (matches[frame.function]) at_location[location] = true;
      }
    }
  }
  if (!unmatched.empty()) {
    complain(fmt::format("{}: no function's name contains {}", option, either(unmatched)),
             required && unmatched.size() == names.size());
  }
  return paths_with(recording_.stacks, at_location);
}

// `values` are empty for any.
std::vector<bool> Chooser::tags_with(std::string_view key, const Words& values) {
  std::vector<bool> chosen;
  Names known;
  for (const Tag& tag : recording_.tags) {
    const bool has_key = recording_.texts[tag.key] == key;
    if (has_key) known.insert(recording_.texts[tag.value]);
    chosen.push_back(has_key && (values.empty() || has(values, recording_.texts[tag.value])));
  }
  if (known.empty()) {
    complain(fmt::format("--tag: no tag has the key '{}'; the recording has {}", key, some_tag_keys(recording_)), true);
  }
  if (const Words unmatched = missing_from(known, values); !unmatched.empty()) {
    complain(fmt::format("--tag: '{}' is never {}; {}", key, either(unmatched),
                         recording_.is_private() ? "privacy kept values out of the recording"
                                                 : "its values are " + some_of(known)),
             unmatched.size() == values.size());
  }
  return chosen;
}

std::vector<bool> Chooser::tag_sets(const Words& words) {
  std::map<std::string, Words> values;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    Words& of_key = values[word.substr(0, equals)];
    if (equals != std::string::npos && !has(words, word.substr(0, equals))) of_key.push_back(word.substr(equals + 1));
  }
  std::vector<bool> chosen(recording_.tag_sets.size(), true);
  for (const auto& [key, of_key] : values) {
    const std::vector<bool> with_key = paths_with(recording_.tag_sets, tags_with(key, of_key));
    for (size_t set = 0; set < chosen.size(); ++set) chosen[set] = chosen[set] && with_key[set];
  }
  return chosen;
}

std::vector<bool> Chooser::activities_in(const Words& states) {
  std::vector<bool> chosen;
  chosen.reserve(recording_.activities.size());
  Names known;
  for (const Activity& activity : recording_.activities) {
    chosen.push_back(has(states, *known.insert(program_state_name(recording_, activity)).first));
  }
  if (const Words unmatched = missing_from(known, states); !unmatched.empty()) {
    complain(
        fmt::format("--state: no thread was in the state {}; the recording has {}", either(unmatched), some_of(known)),
        unmatched.size() == states.size());
  }
  return chosen;
}

std::vector<uint32_t> Chooser::spans(const Words& names) {
  std::vector<uint32_t> chosen;
  Names known;
  for (uint32_t i = 0; i < recording_.markers.size(); ++i) {
    const Marker& marker = recording_.markers[i];
    if (!marker.is_span() || marker.thread == kNone) continue;
    if (has(names, *known.insert(recording_.texts[marker.name]).first)) chosen.push_back(i);
  }
  if (const Words unmatched = missing_from(known, names); !unmatched.empty()) {
    complain(fmt::format("--span: no thread has a span or task named {}; the recording has {}", either(unmatched),
                         some_of(known)),
             chosen.empty());
  }
  return chosen;
}

}  // namespace strobo::profile
