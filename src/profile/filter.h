// What a user asks to see, and what each part of that chooses in a recording.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/functions.h"
#include "profile/recording.h"

namespace strobo::profile {

struct Filter {
  std::vector<std::string> threads;  // Parts of names in any letter case, thread ids, or "main".
  std::optional<uint64_t> from_ns;   // Both from Recording::start_time.
  std::optional<uint64_t> to_ns;
  std::vector<std::string> focus;   // Keep the stacks that have one of these functions,
  std::vector<std::string> ignore;  // and none of these. See Functions::matching.
  std::vector<std::string> tags;    // "key=value", or "key" for any value. Each key must have one of its values.
  std::vector<std::string> states;  // Any of these.
  std::vector<std::string> spans;   // Inside any span, frame or task with one of these names.
};

// A word that matches nothing gives a warning, which lists what there is. If that leaves nothing to choose, the warning
// is thrown as std::runtime_error.
class Chooser {
 public:
  using Words = std::vector<std::string>;

  Chooser(const Recording& recording, const Functions& functions, std::vector<std::string>& warnings)
      : recording_(recording), functions_(functions), warnings_(warnings) {}

  // For each of the recording's threads, stacks, tag sets or activities: whether it is chosen.
  std::vector<bool> threads(const Words& words);
  std::vector<bool> stacks_with(const Words& names, std::string_view option, bool required);
  std::vector<bool> tag_sets(const Words& words);
  std::vector<bool> activities_in(const Words& states);

  // Indexes of markers, on threads.
  std::vector<uint32_t> spans(const Words& names);

 private:
  std::vector<bool> tags_with(std::string_view key, const Words& values);
  void complain(const std::string& sentence, bool leaves_nothing);

  const Recording& recording_;
  const Functions& functions_;
  std::vector<std::string>& warnings_;
};

// For messages, as some_of() gives them.
std::string some_tag_keys(const Recording& recording);

}  // namespace strobo::profile
