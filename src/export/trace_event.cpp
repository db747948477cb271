// Trace-event JSON. Stacks are slices on their threads, so markers, which need not nest with them, get threads of
// their own.
#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

#include "export/call_sequence.h"
#include "export/json_stream.h"
#include "export/marker_fields.h"
#include "export/writers.h"

namespace strobo::exports {
namespace {

using format::MarkerRole;
using Step = CallSequence::Step;

// For each step, the first later one that keeps fewer frames.
std::vector<uint32_t> next_shallower(const std::vector<Step>& steps) {
  std::vector<uint32_t> next(steps.size());
  for (size_t i = steps.size(); i-- != 0;) {
    next[i] = i + 1;
    while (next[i] < steps.size() && steps[next[i]].kept >= steps[i].kept) next[i] = next[next[i]];
  }
  return next;
}

class TraceEventWriter {
 public:
  TraceEventWriter(const profile::Profile& profile, const Sink& sink)
      : profile_(profile),
        recording_(profile.recording()),
        timeline_(profile),
        calls_(profile, timeline_),
        json_(sink) {}

  Notes write() {
    if (calls_.name_bytes() > profile::kMaxExportedText) {
      throw profile::LimitError("the trace would take over 4 GiB; narrow it with a filter, or give --format perfetto");
    }
    json_.object([&] {
      json_.array("traceEvents", [&] {
        for (size_t i = 0; i < timeline_.strands().size(); ++i) write_strand(i);
        for (const profile::Counter* counter : timeline_.counters()) write_counter(*counter);
      });
    });
    json_.finish();
    return timeline_.id_notes();
  }

 private:
  template <typename WriteRest>
  void event(std::string_view phase, std::string_view name, uint32_t pid, uint32_t tid, WriteRest write_rest) {
    json_.object([&] {
      json_.field("ph", phase);
      json_.field("name", name);
      json_.field("pid", pid);
      json_.field("tid", tid);
      write_rest();
    });
  }

  void write_name(std::string_view kind, uint32_t pid, uint32_t tid, std::string_view name) {
    event("M", kind, pid, tid, [&] { json_.object("args", [&] { json_.field("name", name); }); });
  }

  uint64_t time_of(uint64_t time) const { return microseconds(std::max<int64_t>(0, recording_.since_start(time))); }

  void write_strand(size_t index) {
    const Strand& strand = timeline_.strands()[index];
    const uint32_t pid = timeline_.pid(strand.process);
    if (index == 0 || timeline_.strands()[index - 1].process != strand.process) {
      write_name("process_name", pid, strand.id, recording_.processes[strand.process].name());
    }
    write_name("thread_name", pid, strand.id, strand.name);
    write_calls(strand, calls_.steps(index));
    const std::vector<std::vector<uint32_t>> lanes = marker_lanes(recording_, strand);
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      const uint32_t tid = lane == 0 && strand.stretches.empty() ? strand.id : timeline_.unused_id();
      if (tid != strand.id) write_name("thread_name", pid, tid, std::string(strand.name) + " (markers)");
      for (const uint32_t marker : lanes[lane]) write_marker(recording_.markers[marker], pid, tid);
    }
  }

  // Readers want callers first, so each call's end is looked up as it begins.
  void write_calls(const Strand& strand, const std::vector<Step>& steps) {
    const std::vector<uint32_t> shallower = next_shallower(steps);
    const std::string ids =
        fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":)", timeline_.pid(strand.process), strand.id);
    std::vector<std::pair<uint32_t, uint64_t>> begun;  // Functions and their ends, leaf first.
    fmt::memory_buffer text;
    for (size_t i = 0; i < steps.size(); ++i) {
      size_t after = i + 1;
      for (uint32_t node = steps[i].node, depth = steps[i].depth; depth > steps[i].kept; --depth) {
        while (after < steps.size() && steps[after].kept >= depth) after = shallower[after];
        begun.emplace_back(calls_.tree().frame(node), microseconds(strand.stretches[after - 1].end));
        node = calls_.tree().parent(node);
      }
      const uint64_t start = microseconds(strand.stretches[i].start);
      text.clear();
      text.append(ids);
      fmt::format_to(fmt::appender(text), FMT_COMPILE(R"({},"dur":)"), start);
      const size_t common = text.size();
      for (; !begun.empty() && begun.back().second != start; begun.pop_back()) {
        text.resize(common);
        const fmt::format_int duration(begun.back().second - start);
        text.append(duration.data(), duration.data() + duration.size());
        text.append(ending_for(begun.back().first));
        json_.raw({text.data(), text.size()});
      }
      begun.clear();
    }
  }

  const std::string& ending_for(uint32_t function) {
    std::string& ending = endings_[function];
    if (ending.empty()) ending = R"(,"name":)" + JsonStream::quoted(profile_.functions()[function].name) + '}';
    return ending;
  }

  // A flow must begin at a slice, so a task's post is one of no length.
  void write_marker(const profile::Marker& marker, uint32_t pid, uint32_t tid) {
    const bool is_task = marker.role == MarkerRole::kTaskPost || marker.role == MarkerRole::kTaskRun;
    const bool is_slice = marker.is_span() || is_task;
    event(is_slice ? "X" : "i", recording_.texts[marker.name], pid, tid, [&] {
      json_.field("cat", marker.category == 0 ? "marker" : recording_.texts[marker.category]);
      json_.field("ts", time_of(marker.start));
      is_slice ? json_.field("dur", time_of(marker.end) - time_of(marker.start)) : json_.field("s", "t");
      if (is_task) {
        json_.field("bind_id", fmt::format("{:#x}", flow_id(marker)));
        json_.field(marker.role == MarkerRole::kTaskPost ? "flow_out" : "flow_in", true);
      }
      const std::vector<MarkerField> fields = fields_of(recording_, marker);
      if (fields.empty()) return;
      json_.object("args", [&] {
        for (const MarkerField& field : fields)
          std::visit([&](auto value) { json_.field(field.name, value); }, field.value);
      });
    });
  }

  void write_counter(const profile::Counter& counter) {
    const uint32_t pid = timeline_.pid(counter.process);
    for (const auto& [time, value] : counter.values) {
      if (!profile_.is_in_range(time) || !std::isfinite(value)) continue;
      event("C", recording_.texts[counter.name], pid, pid, [&] {
        json_.field("ts", time_of(time));
        json_.object("args", [&] { json_.field("value", value); });
      });
    }
  }

  const profile::Profile& profile_;
  const profile::Recording& recording_;
  Timeline timeline_;
  CallSequence calls_;
  JsonStream json_;
  std::vector<std::string> endings_{profile_.functions().size()};
};

}  // namespace

Notes write_trace_event(const profile::Profile& profile, const Options& /*options*/, const Sink& sink) {
  return TraceEventWriter(profile, sink).write();
}

}  // namespace strobo::exports
