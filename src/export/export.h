// A profile in other tools' formats. Each function throws profile::LimitError, before writing anything, if the output
// would be unreasonably large.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace strobo::exports {

// Takes the output, a piece at a time.
using Sink = std::function<void(std::string_view)>;

// Lines of "thread;root;...;leaf N", with time in microseconds.
void write_folded(const profile::Profile& profile, const Sink& sink);

// A gzipped pprof Profile that has all the recording's metrics, with the profile's own as the default.
void write_pprof(const profile::Profile& profile, const Sink& sink);

// The command and the public interface know formats only through these.
struct Format {
  std::string_view name;
  void (*write)(const profile::Profile& profile, const Sink& sink) = nullptr;
  bool is_binary = false;
};

std::vector<std::string> format_names();

// Throws std::runtime_error, listing the names, if there is no such format.
const Format& find_format(std::string_view name);

}  // namespace strobo::exports
