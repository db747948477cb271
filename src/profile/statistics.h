// How well a recording went: what was reached, lost and spent.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "profile/recording.h"

namespace strobo::profile {

struct StackCounts {
  uint64_t whole = 0;
  uint64_t cut = 0;
  uint64_t not_walked = 0;                           // No walk was asked for.
  uint64_t shortened = 0;                            // Of either kind, with the middle left out.
  std::map<std::string_view, uint64_t> cut_reasons;  // Such as "no_unwind_info".
};

struct Statistics {
  format::Source source = format::Source::kAuto;  // Of the most CPU time; kAuto if unknown.
  bool mixed_sources = false;
  uint64_t processes = 0;  // One that called `exec` counts once, as does its main thread.
  uint64_t threads = 0;
  uint64_t discovered_threads = 0;
  uint64_t samples = 0;
  uint64_t calls = 0;
  uint64_t cpu_ns = 0;
  uint64_t wall_ns = 0;
  uint64_t sampled_cpu_ns = 0;
  uint64_t samples_on_time = 0;  // Those that weigh little more than the interval asked for.
  double rate_asked_hz = 0;
  double rate_reached_hz = 0;
  StackCounts stacks;
  StackCounts waiting_stacks;
  format::Health totals;                         // Over all processes.
  std::vector<uint32_t> binaries_without_names;  // Those that lack symbols for some address on a stack.
};

Statistics statistics_of(const Recording& recording);

// Whether the location has no function's name, and its binary no symbol table that might have given one.
bool lacks_symbols(const Recording& recording, const Location& location);

// "stripped", "not found" or "changed on disk".
std::string_view why_unnamed(const Binary& binary);

// Its path, why it has no names, and its build id.
std::string describe_unnamed(const Binary& binary);

// "perf", "cputimer", "thread" or "unknown".
std::string_view source_name(format::Source source);

// "wall", "thread-cpu" or "dual".
std::string_view clock_name(format::TraceClock clock);

// "wall", "cpu", "states", "trace" or "unknown".
std::string_view mode_name(format::Mode mode);

}  // namespace strobo::profile
