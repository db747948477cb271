// The keys of a report about what the program said of itself.
#include <array>
#include <bit>

#include "cli/json.h"
#include "cli/report_content.h"

namespace strobo::cli {
namespace {

using format::FieldType;
using profile::Marker;

std::string_view kind_of(const Marker& marker) {
  constexpr std::array<std::string_view, 5> kKinds = {"instant", "span", "frame", "task_post", "task_run"};
  const auto role = static_cast<size_t>(marker.role);
  return role < kKinds.size() ? kKinds[role] : "unknown";
}

class AnnotationJson {
 public:
  AnnotationJson(const ReportContent& content, JsonWriter& json)
      : content_(content), profile_(content.profile), recording_(profile_.recording()), json_(json) {}

  void write() {
    write_groups("states", "name", state_groups(profile_));
    if (content_.groups) write_groups("groups", "value", *content_.groups);
    list("spans", content_.spans, [&](const profile::SpanGroup& group) { write_spans(group); });
    list("tasks", task_groups(profile_), [&](const profile::TaskGroup& task) {
      json_.field("name", task.name);
      json_.field("count", task.count);
      write_spread("wait_", task.waits);
      write_spread("run_", task.runs);
      json_.values("posted_by", task.posted_by);
      json_.values("run_by", task.run_by);
    });
    list("responsiveness", responsiveness_of(profile_), [&](const profile::Responsiveness& entry) {
      json_.field("thread", recording_.threads[entry.thread].name);
      json_.field("tid", recording_.threads[entry.thread].tid);
      write_spread("", entry.delays);
    });
    list("counters", counter_ranges(profile_), [&](const profile::CounterRange& range) {
      const profile::Counter& counter = recording_.counters[range.counter];
      json_.field("name", recording_.texts[counter.name]);
      json_.field("pid", recording_.processes[counter.process].pid);
      json_.field("count", range.count);
      json_.exact_field("min", range.min);
      json_.exact_field("max", range.max);
      json_.exact_field("last", range.last);
    });
    list("tracks", track_uses(profile_), [&](const profile::TrackUse& use) {
      json_.field("name", use.name);
      json_.field("count", use.spans);
      json_.field("busy_ns", use.busy_ns);
    });
    if (content_.markers) list("markers", *content_.markers, [&](uint32_t i) { write_marker(recording_.markers[i]); });
  }

 private:
  template <typename Item, typename Write>
  void list(std::string_view key, const std::vector<Item>& items, Write write_item) {
    json_.objects(key, content_.top(items), write_item);
  }

  void write_groups(std::string_view key, std::string_view name_key, const std::vector<profile::Group>& groups) {
    list(key, groups, [&](const profile::Group& group) {
      json_.field(name_key, group.name);
      json_.field("weight", group.weight);
    });
  }

  void write_spread(const std::string& prefix, const profile::Spread& spread) {
    json_.field(prefix + "p50_ns", spread.p50_ns);
    json_.field(prefix + "p99_ns", spread.p99_ns);
    json_.field(prefix + "max_ns", spread.max_ns);
  }

  void write_instance(std::string_view start_key, const Marker& marker) {
    json_.field(start_key, recording_.since_start(marker.start));
    json_.field("duration_ns", marker.duration_ns());
    json_.field("thread", marker.thread == profile::kNone ? "" : recording_.threads[marker.thread].name);
    json_.field("number", marker.id);
  }

  void write_spans(const profile::SpanGroup& group) {
    json_.field("name", group.name);
    json_.field("track", group.track);
    json_.field("count", uint64_t{group.instances.size()});
    json_.field("unfinished", group.unfinished);
    write_spread("", group.durations);
    if (content_.slow_spans.empty()) return;

    const profile::SlowSpans& slow = content_.slow_spans[&group - content_.spans.data()];
    json_.objects("slowest", content_.slowest(group), [&](uint32_t index) {
      write_instance("start_ns", recording_.markers[index]);
      json_.field("unfinished", recording_.markers[index].unfinished);
    });
    json_.field("slow_count", uint64_t{slow.count});
    list("excess", slow.excess, [&](const profile::Excess& excess) {
      json_.field("name", profile_.functions()[excess.function].name);
      json_.field("slow_ns", excess.slow_ns);
      json_.field("typical_ns", excess.typical_ns);
    });
  }

  void write_field(const profile::Field& field) {
    const std::string_view name = recording_.texts[field.name];
    if (field.type == FieldType::kReal) return json_.exact_field(name, std::bit_cast<double>(field.number));
    if (field.type == FieldType::kText) return json_.field(name, recording_.texts[field.text]);
    if (field.type == FieldType::kFlag) return json_.field(name, field.number != 0);
    json_.field(name, static_cast<int64_t>(format::unzigzag(field.number)));
  }

  void write_marker(const Marker& marker) {
    json_.field("name", recording_.texts[marker.name]);
    json_.field("category", recording_.texts[marker.category]);
    json_.field("kind", kind_of(marker));
    write_instance("time_ns", marker);
    json_.field("track", recording_.texts[marker.track]);
    json_.object("fields", [&] {
      for (const profile::Field& field : recording_.fields_of(marker)) write_field(field);
    });
    json_.values("stack", stack_names(profile_, marker.stack));
  }

  const ReportContent& content_;
  const profile::Profile& profile_;
  const profile::Recording& recording_;
  JsonWriter& json_;
};

}  // namespace

void write_annotations(const ReportContent& content, JsonWriter& json) { AnnotationJson(content, json).write(); }

}  // namespace strobo::cli
