// Perfetto's own trace: running samples as perf samples, and waits, traced calls, markers and counters as track events.
// The field numbers are those of its trace_packet.proto and the files that it imports.
#include <algorithm>
#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "export/call_sequence.h"
#include "export/marker_fields.h"
#include "export/timeline.h"
#include "export/writers.h"
#include "profile/call_tree.h"
#include "profile/text.h"

namespace strobo::exports {
namespace {

using format::MarkerRole;
using profile::kNone;
using profile::printable;
using protozero::pbf_writer;

// clang-format off
struct PacketField { enum { kTime = 8, kSequence = 10, kEvent, kInterned, kFlags, kTrack = 60, kSample = 66 }; };
struct TrackField { enum { kId = 1, kName, kProcess, kThread, kParent, kCounter = 8 }; };
struct TaskField { enum { kPid = 1, kTid, kThreadName = 5, kProcessName }; };  // Of a process or a thread.
struct PerfSampleField { enum { kCpu = 1, kPid, kTid, kStack, kMode }; };
struct InternedField { enum { kFunctionName = 5, kFrame, kStack, kBuildId = 16, kPathPart, kMapping = 19 }; };
struct EntryField { enum { kId = 1, kContent }; };  // Of a text or a stack.
struct FrameField { enum { kId = 1, kName, kMapping, kAddress }; };
struct ModuleField { enum { kId = 1, kBuildId, kPathPart = 7 }; };
struct EventField {
  enum { kArgument = 4, kType = 9, kTrack = 11, kCategory = 22, kName, kValue = 44, kFlow = 47, kFlowEnd };
};
struct ArgumentField { enum { kFlag = 2, kInteger = 4, kReal, kText, kName = 10 }; };
// clang-format on

enum EventType { kBegin = 1, kEnd, kInstant, kCounterValue };
enum SequenceFlag { kStartsState = 1, kNeedsState };
constexpr int kUserMode = 2;

void add_text(pbf_writer& interned, int field, uint32_t id, std::string_view text) {
  pbf_writer entry(interned, field);
  entry.add_uint32(EntryField::kId, id);
  entry.add_string(EntryField::kContent, std::string(text));
}

void add_argument(pbf_writer& event, const MarkerField& field) {
  pbf_writer out(event, EventField::kArgument);
  out.add_string(ArgumentField::kName, printable(field.name));
  if (const auto* flag = std::get_if<bool>(&field.value)) out.add_bool(ArgumentField::kFlag, *flag);
  if (const auto* number = std::get_if<int64_t>(&field.value)) out.add_int64(ArgumentField::kInteger, *number);
  if (const auto* real = std::get_if<double>(&field.value)) out.add_double(ArgumentField::kReal, *real);
  if (const auto* text = std::get_if<std::string_view>(&field.value))
    out.add_string(ArgumentField::kText, printable(*text));
}

class PerfettoWriter {
 public:
  PerfettoWriter(const profile::Profile& profile, const Sink& sink)
      : profile_(profile),
        recording_(profile.recording()),
        sink_(sink),
        timeline_(profile),
        calls_(profile, profile::CallTree::Waits::kInFunction) {
    if (!recording_.is_trace()) return;
    profile::Budget(profile::kMaxExportedText, "the trace would take over 4 GiB; narrow it with a filter")
        .spend(traced_.emplace(profile, timeline_).name_bytes());
  }

  Notes write() {
    write_definitions();
    std::vector<uint64_t> process_tracks(recording_.processes.size());
    for (const Strand& strand : timeline_.strands()) {
      uint64_t& process_track = process_tracks[strand.process];
      if (process_track == 0) process_track = add_process(strand.process);
      const uint64_t track = strand.thread == kNone ? add_track(process_track, strand.name) : add_thread(strand);
      traced_ ? write_calls(strand, track) : write_samples(strand, track);
      const std::vector<std::vector<uint32_t>> lanes = marker_lanes(recording_, strand);
      for (size_t lane = 0; lane < lanes.size(); ++lane) {
        write_markers(lanes[lane],
                      lane == 0 ? track : add_track(strand.thread == kNone ? process_track : track, strand.name));
      }
    }
    for (const profile::Counter* counter : timeline_.counters())
      write_counter(*counter, process_tracks[counter->process]);
    sink_(buffer_);
    return timeline_.id_notes();
  }

 private:
  template <typename Fill>
  void packet(int field, std::optional<uint64_t> time, Fill fill) {
    constexpr int kPacket = 1;
    if (buffer_.size() >= kPieceSize) {
      sink_(buffer_);
      buffer_.clear();
    }
    pbf_writer trace(buffer_);
    pbf_writer out(trace, kPacket);
    if (time) out.add_uint64(PacketField::kTime, *time);
    out.add_uint32(PacketField::kSequence, 1);
    out.add_uint32(PacketField::kFlags, std::exchange(has_begun_, true) ? kNeedsState : kStartsState);
    pbf_writer content(out, field);
    fill(content);
  }

  uint64_t time_of(uint64_t time) const { return std::max<int64_t>(0, recording_.since_start(time)); }

  // Ids count from 1, and the first mapping stands for no binary.
  void write_definitions() {
    const profile::StackTree& tree = calls_.nodes();
    const std::vector<uint32_t> depths = tree.depths();
    std::vector<bool> sampled(tree.size());
    profile::Budget size = frame_budget();
    for (size_t row = 0; row < profile_.rows().size(); ++row) {
      const uint32_t node = calls_.node_of(row);
      if (sampled[node] || !profile_.activity(profile_.rows()[row]).is_sample()) continue;
      sampled[node] = true;
      size.spend(depths[node]);
    }
    write_mapping(1, "", "");
    for (uint32_t i = 0; i < recording_.binaries.size(); ++i) {
      write_mapping(i + 2, recording_.binaries[i].name(), recording_.binaries[i].build_id);
    }
    std::vector<bool> defined(profile_.functions().size());
    std::vector<uint32_t> path;
    for (uint32_t node = 1; node < tree.size(); ++node) {
      if (!defined[tree.frame(node)]) write_frame(tree.frame(node));
      defined[tree.frame(node)] = true;
      if (!sampled[node]) continue;
      for (uint32_t at = node; at != profile::StackTree::kRoot; at = tree.parent(at))
        path.push_back(tree.frame(at) + 1);
      packet(PacketField::kInterned, {}, [&](pbf_writer& interned) {
        pbf_writer stack(interned, InternedField::kStack);
        stack.add_uint32(EntryField::kId, node);
        for (; !path.empty(); path.pop_back()) stack.add_uint32(EntryField::kContent, path.back());
      });
    }
  }

  void write_mapping(uint32_t id, std::string_view name, std::string_view build_id) {
    packet(PacketField::kInterned, {}, [&](pbf_writer& interned) {
      add_text(interned, InternedField::kPathPart, id, printable(name));
      add_text(interned, InternedField::kBuildId, id, build_id);
      pbf_writer mapping(interned, InternedField::kMapping);
      for (const int field : {ModuleField::kId, ModuleField::kBuildId, ModuleField::kPathPart})
        mapping.add_uint32(field, id);
    });
  }

  void write_frame(uint32_t index) {
    const profile::Function& function = profile_.functions()[index];
    packet(PacketField::kInterned, {}, [&](pbf_writer& interned) {
      add_text(interned, InternedField::kFunctionName, index + 1, printable(function.name));
      pbf_writer frame(interned, InternedField::kFrame);
      frame.add_uint32(FrameField::kId, index + 1);
      frame.add_uint32(FrameField::kName, index + 1);
      frame.add_uint32(FrameField::kMapping, function.binary == kNone ? 1 : function.binary + 2);
      frame.add_uint32(FrameField::kAddress, 0);
    });
  }

  template <typename Describe>
  uint64_t define_track(Describe describe) {
    packet(PacketField::kTrack, {}, [&](pbf_writer& track) {
      track.add_uint64(TrackField::kId, ++last_track_);
      describe(track);
    });
    return last_track_;
  }

  uint64_t add_process(uint32_t process) {
    return define_track([&](pbf_writer& track) {
      pbf_writer out(track, TrackField::kProcess);
      out.add_uint32(TaskField::kPid, timeline_.pid(process));
      out.add_string(TaskField::kProcessName, printable(recording_.processes[process].name()));
    });
  }

  uint64_t add_thread(const Strand& strand) {
    return define_track([&](pbf_writer& track) {
      pbf_writer out(track, TrackField::kThread);
      out.add_uint32(TaskField::kPid, timeline_.pid(strand.process));
      out.add_uint32(TaskField::kTid, strand.id);
      out.add_string(TaskField::kThreadName, printable(strand.name));
    });
  }

  uint64_t add_track(uint64_t parent, std::string_view name, bool is_counter = false) {
    return define_track([&](pbf_writer& track) {
      track.add_uint64(TrackField::kParent, parent);
      track.add_string(TrackField::kName, printable(name));
      if (is_counter) track.add_message(TrackField::kCounter, std::string());
    });
  }

  template <typename Fill>
  void event(EventType type, uint64_t track, uint64_t time, Fill fill) {
    packet(PacketField::kEvent, time, [&](pbf_writer& out) {
      out.add_uint32(EventField::kType, type);
      out.add_uint64(EventField::kTrack, track);
      fill(out);
    });
  }

  void write_samples(const Strand& strand, uint64_t thread_track) {
    uint64_t waits = 0;
    for (const Stretch& stretch : strand.stretches) {
      const uint32_t node = calls_.node_of(stretch.stack, stretch.activity);
      if (recording_.activities[stretch.activity].is_sample()) {
        packet(PacketField::kSample, time_of(recording_.samples.time[stretch.sample]), [&](pbf_writer& sample) {
          sample.add_uint32(PerfSampleField::kCpu, 0);
          sample.add_uint32(PerfSampleField::kPid, timeline_.pid(strand.process));
          sample.add_uint32(PerfSampleField::kTid, strand.id);
          sample.add_uint32(PerfSampleField::kStack, node);
          sample.add_uint32(PerfSampleField::kMode, kUserMode);
        });
      } else if (const uint32_t wait = profile_.functions().wait(stretch.activity); wait != kNone) {
        if (waits == 0) waits = add_track(thread_track, "waits");
        event(kBegin, waits, stretch.start, [&](pbf_writer& out) {
          constexpr size_t kLongestName = 256;
          const std::string_view function = profile_.functions()[calls_.nodes().frame(node)].name;
          out.add_string(EventField::kName, printable(profile_.functions()[wait].name));
          add_argument(out, {.name = "in", .value = function.substr(0, kLongestName)});
        });
        event(kEnd, waits, stretch.end, [](pbf_writer&) {});
      }
    }
  }

  void write_calls(const Strand& strand, uint64_t thread_track) {
    if (strand.stretches.empty()) return;
    const uint64_t track = add_track(thread_track, "calls");
    const std::vector<CallSequence::Step>& steps = traced_->steps(&strand - timeline_.strands().data());
    std::vector<uint32_t> entered;
    for (size_t i = 0; i < steps.size(); ++i) {
      for (uint32_t node = steps[i].node; entered.size() < steps[i].depth - steps[i].kept;
           node = traced_->tree().parent(node)) {
        entered.push_back(traced_->tree().frame(node));
      }
      for (; !entered.empty(); entered.pop_back()) {
        event(kBegin, track, strand.stretches[i].start, [&](pbf_writer& out) {
          out.add_string(EventField::kName, printable(profile_.functions()[entered.back()].name));
        });
      }
      for (uint32_t depth = i + 1 < steps.size() ? steps[i + 1].kept : 0; depth < steps[i].depth; ++depth) {
        event(kEnd, track, strand.stretches[i].end, [](pbf_writer&) {});
      }
    }
  }

  void write_markers(const std::vector<uint32_t>& markers, uint64_t track) {
    std::vector<uint64_t> open_ends;
    const auto close_until = [&](uint64_t time) {
      for (; !open_ends.empty() && open_ends.back() <= time; open_ends.pop_back()) {
        event(kEnd, track, time_of(open_ends.back()), [](pbf_writer&) {});
      }
    };
    for (const uint32_t index : markers) {
      const profile::Marker& marker = recording_.markers[index];
      close_until(marker.start);
      if (marker.is_span()) open_ends.push_back(marker.end);
      event(marker.is_span() ? kBegin : kInstant, track, time_of(marker.start), [&](pbf_writer& out) {
        out.add_string(EventField::kName, printable(recording_.texts[marker.name]));
        if (marker.category != 0) out.add_string(EventField::kCategory, printable(recording_.texts[marker.category]));
        if (marker.role == MarkerRole::kTaskPost) out.add_fixed64(EventField::kFlow, flow_id(marker));
        if (marker.role == MarkerRole::kTaskRun) out.add_fixed64(EventField::kFlowEnd, flow_id(marker));
        for (const MarkerField& field : fields_of(recording_, marker)) add_argument(out, field);
      });
    }
    close_until(~uint64_t{0});
  }

  void write_counter(const profile::Counter& counter, uint64_t process_track) {
    const uint64_t track = add_track(process_track, recording_.texts[counter.name], true);
    for (const profile::Counter::Value& point : counter.values) {
      if (!profile_.is_in_range(point.time) || !std::isfinite(point.value)) continue;
      event(kCounterValue, track, time_of(point.time),
            [&](pbf_writer& out) { out.add_double(EventField::kValue, point.value); });
    }
  }

  const profile::Profile& profile_;
  const profile::Recording& recording_;
  const Sink& sink_;
  Timeline timeline_;
  profile::CallTree calls_;
  std::optional<CallSequence> traced_;
  std::string buffer_;
  bool has_begun_ = false;
  uint64_t last_track_ = 0;
};

}  // namespace

Notes write_perfetto(const profile::Profile& profile, const Options& /*options*/, const Sink& sink) {
  return PerfettoWriter(profile, sink).write();
}

}  // namespace strobo::exports
