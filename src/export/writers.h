// One function for each format. docs/viewers.md says what each holds.
#pragma once

#include "export/export.h"
#include "profile/limits.h"

namespace strobo::exports {

// About how much goes to a sink at once.
constexpr size_t kPieceSize = 256 << 10;

inline profile::Budget frame_budget() {
  return {profile::kMaxExportedFrames, "the export would have over 250 million frames; narrow it with a filter"};
}

// What viewers call the profile: the command, or else the name of the first process.
std::string title_of(const profile::Recording& recording);

Notes write_art(const profile::Profile& profile, const Options& options, const Sink& sink);
Notes write_cpuprofile(const profile::Profile& profile, const Options& options, const Sink& sink);
Notes write_firefox(const profile::Profile& profile, const Options& options, const Sink& sink);
Notes write_folded(const profile::Profile& profile, const Options& options, const Sink& sink);
Notes write_html(const profile::Profile& profile, const Options& options, const Sink& sink);
Notes write_perfetto(const profile::Profile& profile, const Options& options, const Sink& sink);
Notes write_pprof(const profile::Profile& profile, const Options& options, const Sink& sink);
Notes write_speedscope(const profile::Profile& profile, const Options& options, const Sink& sink);
Notes write_svg(const profile::Profile& profile, const Options& options, const Sink& sink);
Notes write_trace_event(const profile::Profile& profile, const Options& options, const Sink& sink);

}  // namespace strobo::exports
