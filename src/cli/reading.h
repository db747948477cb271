// What the commands that read a recording have in common.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "profile/recording_file.h"

namespace strobo::cli {

constexpr const char* kDefaultRecording = "profile.strobo";

struct Input {
  std::string path = kDefaultRecording;
  std::vector<std::string> symbol_dirs;
};

struct Selection {
  std::optional<profile::Metric> metric;
  profile::Filter filter;
};

// Looks up names, with progress and warnings on stderr. Returns how many addresses now have better ones.
size_t find_names(profile::Recording& recording, const std::vector<std::string>& symbol_dirs,
                  const std::vector<std::string>& held_files = {});

// A recording that lacks names gets them here, in memory only.
profile::RecordingFile open_recording(const Input& input);

// Says on stderr what the user should know before believing the profile.
void print_caveats(const profile::Profile& profile);

}  // namespace strobo::cli
