// A profile summed by function, line, thread and so on. A sample counts once in a total, however deep it recurses.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace strobo::profile {

struct FunctionCost {
  uint32_t function = 0;
  uint64_t self = 0;
  uint64_t total = 0;
};

// Every function that has weight, by falling self and then total.
std::vector<FunctionCost> function_costs(const Profile& profile);

struct TreeRow {
  FunctionCost cost;
  uint32_t depth = 0;
  uint32_t repeats = 1;  // How many nested calls of the function to itself the row stands for.
};

// The call tree, depth first with heavier branches first, without those below `min_share` (0 to 1) of the whole.
// Waits are leaves.
std::vector<TreeRow> tree_rows(const Profile& profile, double min_share);

struct Call {
  uint32_t function = 0;
  uint64_t total = 0;
};

struct Calls {
  std::vector<Call> callers;  // Both by falling total.
  std::vector<Call> callees;
};

// For each of `functions`, which are distinct.
std::vector<Calls> calls_of(const Profile& profile, const std::vector<uint32_t>& functions);

struct LineCost {
  uint32_t file = 0;  // In Recording::texts.
  uint32_t line = 0;  // Zero for the code that has none.
  uint64_t self = 0;
  uint64_t total = 0;
};

// For each of `functions`, which are distinct: its lines in order.
std::vector<std::vector<LineCost>> line_costs(const Profile& profile, const std::vector<uint32_t>& functions);

struct TimeSplit {
  uint32_t index = 0;  // Of the thread or process.
  uint64_t weight = 0;
  uint64_t samples = 0;
  uint64_t wall_ns = 0;  // The sum of the next three, which a recording of states alone does not have.
  uint64_t running_ns = 0;
  uint64_t runnable_ns = 0;
  uint64_t blocked_ns = 0;
};

// Those that have any time, by falling weight.
std::vector<TimeSplit> thread_times(const Profile& profile);
std::vector<TimeSplit> process_times(const Profile& profile);

struct WaitCost {
  std::string name;  // A system call, "page fault", "runnable", or "unknown".
  uint64_t ns = 0;
};

// By falling time.
std::vector<WaitCost> wait_costs(const Profile& profile);

// For each function that has self time, the state that has most of it, as state_name() gives it, and how much.
NumberMap<WaitCost> main_states(const Profile& profile);

}  // namespace strobo::profile
