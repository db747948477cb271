// What a recording says, apart from the other headers here. docs/format.md describes the layout.
//
// Numbers here are stored in files: never change or reuse one. A record grows by new fields at its end.
// Times are nanoseconds on the machine's monotonic clock. Strings are bytes, and point into the reader's buffer.
// A record here may be repeated, and may come before or after the samples that refer to it. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

namespace strobo::format {

enum class RecordKind : uint8_t {
  kSample = 1,
  kSession = 2,
  kSessionEnd = 3,
  kProcess = 4,
  kProcessEnd = 5,
  kThread = 6,
  kThreadEnd = 7,
  kModule = 8,
  kModuleEnd = 9,
  kHealth = 10,
  kNotice = 11,
  kHorizon = 12,
  kMarker = 13,
  kCounter = 14,
  kClockShift = 15,
  kFunction = 16,
  kCode = 17,
  kCalls = 18,
  kTraceState = 19,
  kAllocation = 20,
  kRelease = 21,
  // Only inside other records.
  kLabel = 24,
  kTag = 25,
  kOpenSpan = 26,
  kField = 27,
};

enum class Mode : uint8_t { kWall = 0, kCpu = 1, kStates = 2, kTrace = 3 };
constexpr bool takes_samples(Mode mode) { return mode == Mode::kWall || mode == Mode::kCpu; }
constexpr bool can_be_summed(Mode a, Mode b) { return a == b || (takes_samples(a) && takes_samples(b)); }
enum class TraceClock : uint8_t { kWall = 0, kThreadCpu = 1, kDual = 2 };
enum class Source : uint8_t { kAuto = 0, kPerf = 1, kCpuTimer = 2, kThread = 3, kSuspension = 4 };

// Every chunk belongs to one process image, by a key that is unique in the recording: `exec` starts a new one.
// This key is for the records that speak of the whole recording.
constexpr uint32_t kNoProcess = 0;

struct Session {
  static constexpr RecordKind kKind = RecordKind::kSession;
  uint64_t time = 0;
  uint64_t unix_time = 0;    // The same instant, in nanoseconds since 1970.
  uint64_t interval_ns = 0;  // As asked.
  Mode mode = Mode::kWall;
  Source source = Source::kAuto;  // As asked; Health has what each process got.
  uint32_t max_frames = 0;
  std::string_view platform;  // Such as "linux-x86_64".
  std::string_view writer;    // Such as "strobo 0.1.0".
  std::string_view command;   // Arguments, each ended by a zero byte.
  bool by_library = false;    // Made by libstrobo, and not by `strobo record`.
  std::string_view features;  // The names of those that were on, between commas. `record` omits the usual ones.
  TraceClock clock = TraceClock::kWall;
  bool joins_late = false;  // `strobo record` did not start the program, or this is not the first file that it made.
  auto fields() {
    return std::tie(time, unix_time, interval_ns, mode, source, max_frames, platform, writer, command, by_library,
                    features, clock, joins_late);
  }
};

// Absent when the recorder was killed or ran out of disk.
struct SessionEnd {
  static constexpr RecordKind kKind = RecordKind::kSessionEnd;
  enum class Outcome : uint8_t { kStillRunning = 0, kExited = 1, kSignalled = 2 };
  uint64_t time = 0;
  Outcome outcome = Outcome::kStillRunning;
  uint32_t code = 0;              // The command's exit status or signal.
  uint64_t command_cpu_ns = 0;    // By the system's own count, with waited-for children; 0 if still running.
  uint64_t collector_cpu_ns = 0;  // Spent by `strobo record` itself while the command ran.
  auto fields() { return std::tie(time, outcome, code, command_cpu_ns, collector_cpu_ns); }
};

struct Process {
  static constexpr RecordKind kKind = RecordKind::kProcess;
  uint64_t time = 0;
  uint32_t pid = 0;
  uint32_t parent_pid = 0;
  std::string_view executable;
  std::string_view command;  // As Session::command; may be cut short.
  auto fields() { return std::tie(time, pid, parent_pid, executable, command); }
};

// Absent when the process was killed, outlived the recording, or was replaced by `exec`. Samples may follow it.
struct ProcessEnd {
  static constexpr RecordKind kKind = RecordKind::kProcessEnd;
  uint64_t time = 0;
  auto fields() { return std::tie(time); }
};

// Written again when the name changes; the latest `named_at` wins.
struct Thread {
  static constexpr RecordKind kKind = RecordKind::kThread;
  uint32_t key = 0;  // Unique in its process, unlike `tid`, which the system reuses.
  uint32_t tid = 0;
  uint64_t time = 0;
  uint64_t named_at = 0;
  bool is_main = false;
  bool discovered = false;  // Found while it ran, so its beginning may be missing.
  std::string_view name;
  auto fields() { return std::tie(key, tid, time, named_at, is_main, discovered, name); }
};

struct ThreadEnd {
  static constexpr RecordKind kKind = RecordKind::kThreadEnd;
  uint32_t key = 0;
  uint64_t time = 0;
  auto fields() { return std::tie(key, time); }
};

// An executable or library. It holds [start, end) for its process's samples from `time` until its ModuleEnd, or until
// a later module overlaps it. Only modules that a stack has touched are recorded.
struct Module {
  static constexpr RecordKind kKind = RecordKind::kModule;
  uint32_t key = 0;  // Unique in its process.
  uint64_t time = 0;
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t bias = 0;          // An address in memory, less this, is the address in the file.
  std::string_view path;      // Absolute, or "[vdso]".
  std::string_view build_id;  // Raw bytes. Where there are none, the next two identify the file, if they are not 0.
  uint64_t file_size = 0;
  uint64_t file_modified = 0;  // Nanoseconds since 1970.
  auto fields() { return std::tie(key, time, start, end, bias, path, build_id, file_size, file_modified); }
};

struct ModuleEnd {
  static constexpr RecordKind kKind = RecordKind::kModuleEnd;
  uint32_t key = 0;
  uint64_t time = 0;
  auto fields() { return std::tie(key, time); }
};

// A process's totals so far; the latest wins.
struct Health {
  static constexpr RecordKind kKind = RecordKind::kHealth;
  uint64_t time = 0;
  Source source = Source::kAuto;
  uint64_t dropped_buffer_full = 0;  // The collector fell behind.
  uint64_t dropped_backed_off = 0;   // Skipped because the samples before cost too much.
  uint64_t dropped_busy = 0;         // Another thread was recording a new module.
  uint64_t handler_ns = 0;           // Inside the signal handler; the kernel's delivery is not counted.
  uint64_t helper_cpu_ns = 0;        // On Strobo's own threads in the process.
  uint64_t startup_ns = 0;           // Added before `main`, or after `fork`.
  uint64_t dropped_markers = 0;      // And counter values, that found no room.
  uint64_t dropped_scopes = 0;       // Labels, tags and spans that were nested too deep.
  uint64_t dropped_calls = 0;  // In a trace: events nested too deep, or in a handler that had interrupted another.
  auto fields() {
    return std::tie(time, source, dropped_buffer_full, dropped_backed_off, dropped_busy, handler_ns, helper_cpu_ns,
                    startup_ns, dropped_markers, dropped_scopes, dropped_calls);
  }
};

// One sentence that the user should see, such as why a source was not available.
struct Notice {
  static constexpr RecordKind kKind = RecordKind::kNotice;
  uint64_t time = 0;
  std::string_view text;
  auto fields() { return std::tie(time, text); }
};

// A ring has let go of samples from before this time; the latest wins. Readers leave out any that remain.
struct Horizon {
  static constexpr RecordKind kKind = RecordKind::kHorizon;
  uint64_t time = 0;
  auto fields() { return std::tie(time); }
};

// In merged recordings: readers add this to all of a process's times, once they have read everything by its own clock.
struct ClockShift {
  static constexpr RecordKind kKind = RecordKind::kClockShift;
  uint64_t ns = 0;
  auto fields() { return std::tie(ns); }
};

}  // namespace strobo::format
