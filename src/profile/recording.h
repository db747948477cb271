// Everything that a recording says, in memory. Its parts refer to each other by index.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/records.h"
#include "format/runtimes.h"
#include "format/sample.h"
#include "profile/annotations.h"
#include "profile/metrics.h"
#include "profile/stack_tree.h"
#include "profile/text_table.h"

namespace strobo::profile {

struct FileState {
  uint64_t bytes = 0;
  uint64_t names_bytes = 0;
  bool cut = false;
  bool has_names = false;  // All of them, not just some before a cut or damage.
  uint64_t damaged_blocks = 0;
  uint64_t damaged_records = 0;  // In sound blocks: the program may have overwritten its buffer.
};

// One process image: `exec` begins another with the same pid.
struct Process {
  uint32_t key = 0;  // In the file.
  uint32_t pid = 0;
  uint32_t parent_pid = 0;
  uint64_t start_time = 0;
  uint64_t horizon = 0;      // A ring has let go of what came before.
  uint64_t clock_shift = 0;  // Already added to all of its times.
  bool exited = false;
  std::string_view executable;
  std::string_view command;
  format::Health health;

  std::string_view name() const;
};

struct Thread {
  uint32_t process = 0;
  uint32_t tid = 0;
  bool is_main = false;
  bool discovered = false;  // Found while it ran, so its beginning may be missing.
  uint64_t start_time = 0;
  std::optional<uint64_t> end_time;
  uint64_t named_at = 0;
  std::string_view name;  // Never empty.
};

// The best that was found to name a binary from. Stored in files, in rising order of worth.
enum class Coverage : uint8_t { kNotLookedUp = 0, kMissing = 1, kChanged = 2, kStripped = 3, kSymbols = 4, kLines = 5 };

// An executable or library file, however many processes loaded it and from wherever; or a script's file.
struct Binary {
  std::vector<std::string_view> paths;  // At least one.
  std::string_view build_id;
  uint64_t file_size = 0;  // These two are zero where there is a build id.
  uint64_t file_modified = 0;
  Coverage coverage = Coverage::kNotLookedUp;
  bool is_script = false;  // Its locations were named by their runtime, and their addresses are made up.

  std::string_view name() const;
};

// What an address was named from. Stored in files, in rising order of worth.
enum class Origin : uint8_t { kUnnamed = 0, kUnwindRange = 1, kSymbol = 2, kDebugInfo = 3 };

struct SourceFrame {
  uint32_t name = 0;  // In Recording::texts, as is `file`.
  uint32_t file = 0;
  uint32_t line = 0;  // Zero if unknown.

  bool operator==(const SourceFrame&) const = default;
};

// What a stack is made of: an instruction or, with no binary, a placeholder, a label, a slice, or a label and the slice
// that follows it. An instruction may also be here because a label began at it.
struct Location {
  uint32_t binary = kNone;
  Origin origin = Origin::kUnnamed;
  bool is_inlined = false;          // A script's function, in the generated code of the location before it.
  uint64_t address = 0;             // In the binary's file; in memory if there is no binary.
  std::vector<SourceFrame> frames;  // The real function, then those inlined into it. Empty if unnamed.
  uint32_t label = kNone;
  uint32_t slice = kNone;

  bool is_unknown_code() const { return binary == kNone && address != 0; }
};

// The first locations of every recording stand for no instruction.
enum Placeholder : uint32_t {
  kCutStack,
  kOmittedFrames,
  kUnsampled,
  kStartUp,
  kStackUnavailable,
  kUnknownFrame,
  kNoStack
};

// What many samples have in common.
struct Activity {
  uint32_t thread = 0;
  uint32_t wait = 0;  // In Recording::texts, as is the next.
  uint32_t program_state = 0;
  uint32_t tags = 0;  // In Recording::tag_sets.
  format::ThreadState state = format::ThreadState::kRunning;
  format::StackEnd end = format::StackEnd::kWhole;  // May be a value that has no name.
  bool has_own_stack = false;
  bool shortened = false;        // The middle of the stack was left out.
  bool wall_only = false;        // Nothing is known of whether the thread ran, and `state` means nothing.
  bool traced = false;           // The time between two events of a trace.
  bool begins_call = false;      // The first of those two was the entry to the function at the top of its stack.
  std::optional<Metric> metric;  // For amounts, what they count. Samples have none.

  bool is_running() const { return !wall_only && state == format::ThreadState::kRunning; }
  bool is_waiting() const { return !wall_only && state != format::ThreadState::kRunning; }

  // As opposed to a wait, or to time in which no sample fell.
  bool is_sample() const { return !traced && !is_waiting() && (has_own_stack || end == format::StackEnd::kNotWalked); }

  // Whether it holds for all of its duration, so that a part of it can be taken. Otherwise it tells of one instant.
  bool is_interval() const { return wall_only || !is_sample(); }
};

// One entry a sample in each column, in the file's order. A sample covers the `duration` that ends at its `time`.
struct Samples {
  std::vector<uint64_t> time;
  std::vector<uint64_t> duration;
  std::vector<uint32_t> activity;
  std::vector<uint32_t> stack;  // Never the empty one.
  std::vector<uint32_t> spans;  // In Recording::open_spans. This column is empty if no sample has any.
  std::vector<Delay> delays;    // Only for the samples that have one.

  size_t size() const { return time.size(); }
};

// So much of one metric, at one stack. Unlike a sample, it says nothing of how a thread's time passed.
struct Amount {
  uint64_t time = 0;
  uint64_t value = 0;
  uint32_t activity = 0;
  uint32_t stack = 0;  // Never the empty one.
};

struct Recording {
  TextTable texts;  // Every string_view in a recording points here.
  FileState file;
  format::Session session;
  std::optional<format::SessionEnd> end;
  format::TraceState trace;  // For a trace: the worst of all its processes, and when the first of them overflowed.
  uint64_t start_time = 0;   // The session's, or the earliest horizon of its processes.
  uint64_t end_time = 0;
  std::vector<std::string_view> notices;
  std::vector<Process> processes;
  std::vector<Thread> threads;
  std::vector<Binary> binaries;
  std::vector<Location> locations;
  std::vector<Activity> activities;
  StackTree stacks;  // Its frames are locations.
  Samples samples;
  std::vector<Amount> amounts;
  std::vector<MetricInfo> metrics{{"cpu", kNanoseconds}, {"wall", kNanoseconds}, {"samples", "samples"}};
  Metric default_metric = Metric::kCpu;
  bool has_threads = true;  // Otherwise one stands for all.
  bool has_times = true;    // A pprof or folded file has only amounts, and does not say when any of them fell.

  std::vector<Label> labels;
  std::vector<Slice> slices;
  std::vector<Tag> tags;
  StackTree tag_sets;          // Its frames are tags. No key repeats along a path.
  std::deque<Marker> markers;  // In no order.
  std::vector<Field> fields;
  std::vector<OpenSpan> open_spans{OpenSpan{}};
  std::vector<Counter> counters;

  std::span<const Field> fields_of(const Marker& marker) const {
    return std::span(fields).subspan(marker.first_field, marker.field_count);
  }

  // The location itself or, for a slice, the instruction that it was cut from.
  const Location& instruction(uint32_t location) const {
    return locations[locations[location].slice == kNone ? location : slices[locations[location].slice].host];
  }

  std::vector<std::string_view> features() const;
  bool is_trace() const { return session.mode == format::Mode::kTrace; }
  bool is_private() const;  // It was made with the feature "privacy".
  const MetricInfo& info(Metric metric) const { return metrics[static_cast<size_t>(metric)]; }
  bool has(Metric metric) const { return info(metric).present; }
  bool has_cpu_time() const { return has(Metric::kCpu); }
  std::vector<Metric> present_metrics() const;
  std::optional<Metric> find_metric(std::string_view name) const;  // Present or not.

  // Negative for a span that began before the recording did.
  int64_t since_start(uint64_t time) const { return static_cast<int64_t>(time - start_time); }

  uint64_t duration_ns() const { return end_time - start_time; }
  uint64_t unix_start_time() const { return session.unix_time + (start_time - session.time); }
};

// Throws std::runtime_error for what is not a recording, has a newer format or is past a limit. A cut or damaged file
// gives what is left of it, and Recording::file says so.
Recording parse_recording(std::string_view file);

// "running", "runnable", "blocked: futex", "blocked", "waiting" or "unknown".
std::string state_name(const Recording& recording, const Activity& activity);

// The state that the program published, or "none".
std::string_view program_state_name(const Recording& recording, const Activity& activity);

// "libc.so.6+0x271c0".
std::string address_name(const Binary& binary, uint64_t address);

}  // namespace strobo::profile
