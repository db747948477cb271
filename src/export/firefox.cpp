// The Firefox Profiler's processed format, at version 55: the viewer upgrades old versions, and refuses newer ones.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "export/firefox_tables.h"
#include "export/marker_fields.h"
#include "export/timeline.h"
#include "export/writers.h"
#include "profile/caveats.h"
#include "profile/text.h"

namespace strobo::exports {
namespace {

using format::FieldType;
using format::MarkerRole;
using profile::kNone;
using profile::Marker;

// A selection takes a sample whole or not at all, so long waits are cut up.
constexpr uint64_t kPartsOfRange = 2000;
constexpr uint64_t kMostAddedSamples = 200'000;

Milliseconds ms(uint64_t ns) { return {static_cast<int64_t>(ns)}; }

// The build id as a GUID, whose first three fields are little-endian, and an age of 0.
std::string breakpad_id(std::string_view build_id) {
  std::string bytes(build_id);
  bytes.resize(16);
  for (const auto& [from, to] : {std::pair(0, 4), {4, 6}, {6, 8}})
    std::reverse(bytes.begin() + from, bytes.begin() + to);
  std::string id;
  for (const char byte : bytes) id += fmt::format("{:02X}", static_cast<unsigned char>(byte));
  return id + '0';
}

std::string_view format_name(FieldType type) {
  if (type == FieldType::kInteger) return "integer";
  if (type == FieldType::kReal) return "decimal";
  if (type == FieldType::kDuration) return "nanoseconds";
  return type == FieldType::kBytes ? "bytes" : "string";
}

// Each thread repeats the stacks that it uses, so a small recording can make a vast export.
void check_size(const profile::Profile& profile, const Timeline& timeline) {
  const profile::Recording& recording = profile.recording();
  std::vector<uint32_t> last_seen(recording.stacks.size(), kNone);
  profile::Budget frames = frame_budget();
  for (uint32_t i = 0; i < timeline.strands().size(); ++i) {
    const auto count = [&](uint32_t stack) {
      for (; stack != 0 && std::exchange(last_seen[stack], i) != i; stack = recording.stacks.parent(stack)) {
        frames.spend(profile.functions().at(recording.stacks.frame(stack)).size());
      }
    };
    for (const Stretch& stretch : timeline.strands()[i].stretches) count(stretch.stack);
    for (const uint32_t marker : timeline.strands()[i].markers) count(recording.markers[marker].stack);
  }
}

class FirefoxWriter {
 public:
  FirefoxWriter(const profile::Profile& profile, const Sink& sink)
      : profile_(profile), recording_(profile.recording()), timeline_(profile), json_(sink) {}

  Notes write() {
    check_size(profile_, timeline_);
    part_length_ =
        std::max({uint64_t{1}, recording_.session.interval_ns, (profile_.to_ns() - profile_.from_ns()) / kPartsOfRange,
                  profile_.total() / kMostAddedSamples});
    json_.object([&] {
      json_.objects("libs", recording_.binaries, [&](const profile::Binary& binary) { write_library(binary); });
      json_.objects("threads", timeline_.strands(), [&](const Strand& strand) { write_thread(strand); });
      json_.objects("counters", timeline_.counters(),
                    [&](const profile::Counter* counter) { write_counter(*counter); });
      json_.array("pages", [] {});
      json_.object("meta", [&] { write_meta(); });
    });
    json_.finish();
    return timeline_.id_notes();
  }

 private:
  // Markers of one role and with the same fields share a schema.
  using Schema = std::pair<MarkerRole, std::vector<std::pair<std::string_view, FieldType>>>;

  // It stands at the start of its time, and has the CPU time that was used since the one before.
  struct Sample {
    uint64_t time;
    uint64_t weight;
    uint64_t cpu_before;
    uint32_t stack;
    uint32_t source;  // In Recording::samples.
  };

  Milliseconds time_of(uint64_t time) const { return {recording_.since_start(time)}; }

  void write_library(const profile::Binary& binary) {
    for (const char* key : {"name", "debugName"}) json_.field(key, binary.name());
    for (const char* key : {"path", "debugPath"}) json_.field(key, binary.paths.front());
    json_.field("arch", recording_.session.platform.substr(recording_.session.platform.find('-') + 1));
    json_.field("breakpadId", breakpad_id(binary.build_id));
    json_.field("codeId", profile::to_hex(binary.build_id));
  }

  void write_thread(const Strand& strand) {
    const profile::Process& process = recording_.processes[strand.process];
    const profile::Thread thread = strand.thread == kNone ? profile::Thread{} : recording_.threads[strand.thread];
    const auto since_start = [&](uint64_t time) { return time_of(std::max(time, recording_.start_time)); };
    json_.field("name", strand.name);
    json_.field("pid", std::to_string(timeline_.pid(strand.process)));
    json_.field("tid", strand.id);
    json_.field("isMainThread", thread.is_main);
    json_.field("processName", process.name());
    json_.field("processType", "default");
    json_.field("processStartupTime", since_start(process.start_time));
    json_.field("processShutdownTime", nullptr);
    json_.field("registerTime", since_start(thread.start_time));
    thread.end_time ? json_.field("unregisterTime", since_start(*thread.end_time))
                    : json_.field("unregisterTime", nullptr);
    json_.field("showMarkersInTimeline", true);
    json_.array("pausedRanges", [] {});
    json_.object("samples", [&] { write_samples(samples_of(strand)); });
    json_.object("markers", [&] { write_markers(strand.markers); });
    tables_.flush(json_);
  }

  // A sample with no stack ends each run of them.
  std::vector<Sample> samples_of(const Strand& strand) {
    std::vector<Sample> samples;
    samples.reserve(strand.stretches.size() + 1);
    uint64_t cpu = 0;
    for (size_t i = 0; i < strand.stretches.size(); ++i) {
      const Stretch& stretch = strand.stretches[i];
      const profile::Activity& activity = recording_.activities[stretch.activity];
      const uint32_t stack = tables_.stack(stretch.stack, stretch.activity);
      const uint64_t duration = stretch.duration_ns();
      const uint64_t parts = activity.is_interval() ? count_parts(duration, part_length_) : 1;
      for (uint64_t part = 0; part < parts; ++part) {
        const uint64_t offset = part_offset(duration, part, parts);
        const uint64_t weight = part_offset(duration, part + 1, parts) - offset;
        samples.push_back({stretch.start + offset, weight, cpu, stack, stretch.sample});
        cpu = activity.is_running() ? weight : 0;
      }
      if (i + 1 == strand.stretches.size() || strand.stretches[i + 1].start != stretch.end) {
        samples.push_back({stretch.end, 0, std::exchange(cpu, 0), kNone, kNone});
      }
    }
    return samples;
  }

  uint64_t delay_of(const Sample& sample) const {
    const std::vector<profile::Delay>& delays = recording_.samples.delays;
    const auto found = std::ranges::lower_bound(delays, sample.source, {}, &profile::Delay::sample);
    return found != delays.end() && found->sample == sample.source ? found->ns : 0;
  }

  void write_samples(const std::vector<Sample>& samples) {
    json_.column("stack", samples, [](const Sample& sample) { return Nullable{sample.stack}; });
    json_.column("time", samples, [](const Sample& sample) { return ms(sample.time); });
    json_.column("weight", samples, [](const Sample& sample) { return ms(sample.weight); });
    json_.field("weightType", "tracing-ms");
    if (recording_.has_cpu_time()) json_.column("threadCPUDelta", samples, &Sample::cpu_before);
    if (std::ranges::any_of(samples, [&](const Sample& sample) { return delay_of(sample) != 0; })) {
      json_.column("eventDelay", samples, [&](const Sample& sample) { return ms(delay_of(sample)); });
    }
    json_.field("length", samples.size());
  }

  void write_markers(const std::vector<uint32_t>& markers) {
    const auto column = [&](std::string_view key, auto get) {
      json_.column(key, markers, [&](uint32_t index) { return get(recording_.markers[index]); });
    };
    column("name", [&](const Marker& marker) { return tables_.text(recording_.texts[marker.name]); });
    column("startTime", [&](const Marker& marker) { return time_of(marker.start); });
    column("phase", [](const Marker& marker) { return marker.is_span() ? 1 : 0; });
    column("category", [&](const Marker& marker) { return categories_.of(marker.category); });
    json_.array("endTime", [&] {
      for (const uint32_t index : markers) {
        recording_.markers[index].is_span() ? json_.value(time_of(recording_.markers[index].end))
                                            : json_.value(nullptr);
      }
    });
    json_.objects("data", markers, [&](uint32_t index) { write_marker_data(recording_.markers[index]); });
    json_.field("length", markers.size());
  }

  // The keys are ours, since the viewer gives meanings to some that a program might choose.
  void write_marker_data(const Marker& marker) {
    Schema schema{marker.role, {}};
    for (const MarkerField& field : fields_of(recording_, marker)) {
      json_.value(fmt::format("f{}", schema.second.size()));
      if (const bool* flag = std::get_if<bool>(&field.value)) {
        json_.value(*flag ? "true" : "false");
      } else {
        std::visit([&](auto value) { json_.value(value); }, field.value);
      }
      schema.second.emplace_back(field.name, field.type);
    }
    json_.field("type",
                fmt::format("strobo{}", schemas_.try_emplace(std::move(schema), schemas_.size()).first->second));
    if (marker.role == MarkerRole::kTaskPost || marker.role == MarkerRole::kTaskRun) {
      json_.field("flow", tables_.text(fmt::format("{:x}", flow_id(marker))));
    }
    if (marker.stack == 0) return;
    json_.object("cause", [&] {
      json_.field("time", time_of(marker.end));
      json_.field("stack", tables_.stack(marker.stack));
    });
  }

  void write_schema(const Schema& schema, size_t number) {
    const MarkerRole role = schema.first;
    json_.field("name", fmt::format("strobo{}", number));
    json_.array("display", [&] {
      json_.value("marker-chart");
      json_.value("marker-table");
      if (role == MarkerRole::kFrame || role == MarkerRole::kInstant) json_.value("timeline-overview");
    });
    const auto write_field = [&](std::string_view key, std::string_view label, std::string_view format) {
      json_.object([&] {
        json_.field("key", key);
        json_.field("label", label);
        json_.field("format", format);
        json_.field("searchable", true);
      });
    };
    std::vector<std::string> summary;
    json_.array("fields", [&] {
      for (const auto& [name, type] : schema.second) {
        write_field(fmt::format("f{}", summary.size()), name, format_name(type));
        std::string plain(name);
        std::erase_if(plain, [](char letter) { return letter == '{' || letter == '}'; });
        summary.push_back(fmt::format("{}={{marker.data.f{}}}", plain, summary.size()));
      }
      if (role == MarkerRole::kTaskPost) write_field("flow", "task", "flow-id");
      if (role == MarkerRole::kTaskRun) write_field("flow", "task", "terminating-flow-id");
    });
    json_.field("chartLabel", "{marker.name}");
    if (!summary.empty()) json_.field("tableLabel", fmt::format("{}", fmt::join(summary, " ")));
  }

  // The viewer sums changes, and takes the first to be 0. It would draw a rate, but for `display`.
  void write_counter(const profile::Counter& counter) {
    std::vector<profile::Counter::Value> changes;
    double level = 0;
    for (const profile::Counter::Value& point : counter.values) {
      if (!profile_.is_in_range(point.time) || !std::isfinite(point.value - level)) continue;
      if (changes.empty()) changes.push_back({point.time, 0});
      changes.push_back({point.time, point.value - std::exchange(level, point.value)});
    }
    const std::string_view name = recording_.texts[counter.name];
    const std::vector<Strand>& strands = timeline_.strands();
    json_.field("name", name);
    json_.field("category", "Program");
    json_.field("description", name);
    json_.field("pid", std::to_string(timeline_.pid(counter.process)));
    json_.field("mainThreadIndex",
                std::ranges::lower_bound(strands, counter.process, {}, &Strand::process) - strands.begin());
    json_.object("samples", [&] {
      json_.column("time", changes, [&](const profile::Counter::Value& change) { return time_of(change.time); });
      json_.column("count", changes, &profile::Counter::Value::value);
      json_.field("length", changes.size());
    });
    json_.value("display");
    json_.raw(fmt::format(
        R"({{"graphType":"line-accumulated","unit":"","color":"teal","markerSchemaLocation":null,"sortWeight":50,"label":{0},)"
        R"("tooltipRows":[{{"type":"value","source":"accumulated","format":{{"unit":"number"}},"label":{0}}}]}})",
        JsonStream::quoted(name)));
  }

  void write_meta() {
    json_.field("preprocessedProfileVersion", 55);
    json_.field("version", 24);
    json_.field("product", title_of(recording_));
    json_.field("interval", ms(std::max<uint64_t>(recording_.session.interval_ns, 1000)));
    json_.field("startTime", ms(recording_.unix_start_time()));
    // The viewer leaves out what lies beyond these, and a stretch may have been moved there.
    uint64_t from = profile_.from_ns(), to = profile_.to_ns();
    for (const Strand& strand : timeline_.strands()) {
      if (strand.stretches.empty()) continue;
      from = std::min(from, strand.stretches.front().start);
      to = std::max(to, strand.stretches.back().end);
    }
    json_.field("profilingStartTime", ms(from));
    json_.field("profilingEndTime", ms(to));
    json_.field("processType", 0);
    json_.field("stackwalk", 1);
    json_.field("oscpu", recording_.session.platform);
    // Without the first, the viewer would send the names of the libraries to a symbol server.
    for (const char* key : {"symbolicated", "usesOnlyOneStackType", "sourceCodeIsNotOnSearchfox"})
      json_.field(key, true);
    json_.object("sampleUnits", [&] {
      json_.field("time", "ms");
      json_.field("eventDelay", "ms");
      json_.field("threadCPUDelta", "ns");
    });
    if (const Strand* busiest = timeline_.busiest()) {
      json_.array("initialSelectedThreads", [&] { json_.value(busiest - timeline_.strands().data()); });
    }
    categories_.write(json_);
    json_.objects("markerSchema", schemas_, [&](const auto& entry) { write_schema(entry.first, entry.second); });
    json_.array("extra", [&] {
      json_.object([&] {
        json_.field("label", "Strobo");
        json_.objects("entries", caveats_of(profile_), [&](const std::string& caveat) {
          json_.field("label", "Note");
          json_.field("format", "string");
          json_.field("value", caveat);
        });
      });
    });
  }

  const profile::Profile& profile_;
  const profile::Recording& recording_;
  Timeline timeline_;
  JsonStream json_;
  FirefoxCategories categories_{recording_};
  FirefoxTables tables_{profile_, categories_};
  std::map<Schema, size_t> schemas_;
  uint64_t part_length_ = 1;
};

}  // namespace

Notes write_firefox(const profile::Profile& profile, const Options& /*options*/, const Sink& sink) {
  return FirefoxWriter(profile, sink).write();
}

}  // namespace strobo::exports
