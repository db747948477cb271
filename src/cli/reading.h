// What the commands that read a recording have in common.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "profile/code_files.h"
#include "profile/profile.h"
#include "profile/recording_file.h"

namespace strobo::cli {

constexpr const char* kDefaultRecording = "profile.strobo";

// A mistake in the arguments that shows only once they are weighed together, or against the file.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Input {
  std::string path = kDefaultRecording;
  std::vector<std::string> symbol_dirs;
};

struct Selection {
  std::optional<std::string> metric;
  profile::Filter filter;
};

// From perf maps and jitdump files. Returns whether there were any.
bool find_generated_code(profile::RecordingFile& file, const std::vector<std::string>& symbol_dirs,
                         const profile::CodeFilesByPid& seen = {});

// Looks up names, with progress and warnings on stderr. Returns how many addresses now have better ones.
size_t find_names(profile::Recording& recording, const std::vector<std::string>& symbol_dirs,
                  const std::vector<std::string>& held_files = {});

// A recording that lacks names gets them here, in memory only.
profile::RecordingFile open_recording(const Input& input);

// The same for a file that may also be a pprof profile or folded stacks.
profile::Recording open_profile(const Input& input);

profile::Profile select(const profile::Recording& recording, const Selection& selection, profile::Metric by_default);

// Each folder among them stands for the profiles in it, known by their extensions.
std::vector<std::string> files_in(const std::vector<std::string>& paths);

// Throws if writing to `output` would destroy `input`.
void check_distinct(const std::string& input, const std::string& output);

// Says on stderr what the user should know before believing the profile.
void print_caveats(const profile::Profile& profile);

}  // namespace strobo::cli
