// The sections of a report about what the program said of itself.
#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "cli/report_page.h"
#include "profile/fields.h"

namespace strobo::cli {
namespace {

using profile::Marker;
using profile::SpanGroup;

// Whole numbers are not rounded, since they may be ids or counts that differ by one.
std::string format_number(double value) {
  const bool is_whole = std::abs(value) < 1e15 && value == std::floor(value);
  if (!is_whole) return fmt::format("{:.6g}", value);
  return (value < 0 ? "-" : "") + format_count(static_cast<uint64_t>(std::abs(value)));
}

class AnnotationText : ReportPage {
 public:
  AnnotationText(const ReportContent& content, const Style& style) : ReportPage(content, style) {}

  std::string render() {
    if (content_.groups) write_groups(*content_.group_key, *content_.groups);
    for (size_t i = 0; i < content_.slow_spans.size(); ++i) write_instances(content_.spans[i], content_.slow_spans[i]);
    if (content_.markers) write_markers(*content_.markers);
    if (!content_.is_overview()) return std::move(text_);

    if (const std::vector<profile::Group> states = state_groups(profile_); !states.empty())
      write_groups("state", states);
    write_spans();
    write_tasks();
    write_responsiveness();
    write_counters();
    write_tracks();
    write_hints();
    return std::move(text_);
  }

 private:
  std::string text(uint32_t id) const { return std::string(recording_.texts[id]); }

  // To a microsecond, so that it can be given to --from.
  std::string instant(uint64_t time) const {
    return fmt::format("{:.6f} s", static_cast<double>(recording_.since_start(time)) / 1e9);
  }

  std::string place(const Marker& marker) const {
    return marker.thread == profile::kNone ? text(marker.track) : std::string(recording_.threads[marker.thread].name);
  }

  static std::string count_of(const SpanGroup& group) {
    const std::string count = format_count(group.instances.size());
    return group.unfinished == 0 ? count : fmt::format("{} ({} unfinished)", count, format_count(group.unfinished));
  }

  static std::string title_of(const SpanGroup& group) {
    return fmt::format("{}{}{}", group.name, group.track.empty() ? "" : " on ", group.track);
  }

  // `cells` makes an item's row. A section with no items is left out.
  template <typename Item, typename Cells>
  void write_section(std::string_view title, const std::vector<Table::Column>& columns, const std::vector<Item>& items,
                     Cells cells) {
    if (items.empty()) return;
    write_title(title);
    Table table(columns);
    for (const Item& item : content_.top(items)) table.add_row(cells(item));
    write_table(table, items.size());
  }

  using Cells = std::vector<std::string>;

  void write_groups(std::string_view key, const std::vector<profile::Group>& groups) {
    std::string title = fmt::format("{} by {}", measure(), key);
    title.front() = static_cast<char>(std::toupper(title.front()));
    write_section(title, {{"Share"}, {""}, {"Value", kText}}, groups, [&](const profile::Group& group) {
      return Cells{share(group.weight), amount(group.weight), group.name.empty() ? "''" : std::string(group.name)};
    });
  }

  void write_spans() {
    write_section("Spans", {{"Count"}, {"p50"}, {"p99"}, {"Max"}, {"Span", kText}}, content_.spans,
                  [](const SpanGroup& group) {
                    const profile::Spread& times = group.durations;
                    return Cells{count_of(group), format_duration(times.p50_ns), format_duration(times.p99_ns),
                                 format_duration(times.max_ns), title_of(group)};
                  });
  }

  void write_tasks() {
    write_section("Tasks",
                  {{"Runs"},
                   {"Wait p50"},
                   {"p99"},
                   {"Max"},
                   {"Run p50"},
                   {"Posted by", kText},
                   {"Run by", kText},
                   {"Task", kText}},
                  task_groups(profile_), [](const profile::TaskGroup& task) {
                    const auto wait = [&](uint64_t ns) { return task.has_waits ? format_duration(ns) : ""; };
                    return Cells{format_count(task.count),
                                 wait(task.waits.p50_ns),
                                 wait(task.waits.p99_ns),
                                 wait(task.waits.max_ns),
                                 format_duration(task.runs.p50_ns),
                                 fmt::format("{}", fmt::join(task.posted_by, ", ")),
                                 fmt::format("{}", fmt::join(task.run_by, ", ")),
                                 std::string(task.name)};
                  });
  }

  void write_responsiveness() {
    write_section(
        "Responsiveness: how long a new event would have waited", {{"p50"}, {"p99"}, {"Max"}, {"Thread", kText}},
        responsiveness_of(profile_), [&](const profile::Responsiveness& entry) {
          return Cells{format_duration(entry.delays.p50_ns), format_duration(entry.delays.p99_ns),
                       format_duration(entry.delays.max_ns), std::string(recording_.threads[entry.thread].name)};
        });
  }

  void write_counters() {
    write_section("Counters", {{"Values"}, {"Min"}, {"Max"}, {"Last"}, {"Counter", kText}}, counter_ranges(profile_),
                  [&](const profile::CounterRange& range) {
                    const profile::Counter& counter = recording_.counters[range.counter];
                    const std::string process =
                        recording_.processes.size() == 1
                            ? ""
                            : fmt::format(" in process {}", recording_.processes[counter.process].pid);
                    return Cells{format_count(range.count), format_number(range.min), format_number(range.max),
                                 format_number(range.last), text(counter.name) + process};
                  });
  }

  void write_tracks() {
    write_section("Tracks", {{"Busy"}, {""}, {"Spans"}, {"Track", kText}}, track_uses(profile_),
                  [&](const profile::TrackUse& use) {
                    return Cells{format_share(use.busy_ns, profile_.to_ns() - profile_.from_ns()),
                                 format_duration(use.busy_ns), format_count(use.spans), std::string(use.name)};
                  });
  }

  void write_hints() {
    if (recording_.markers.empty() && recording_.tags.empty()) return;
    write_title("See also");
    if (!content_.spans.empty()) write_aside("--spans NAME: the slowest instances of a span, and why they were slow");
    if (!recording_.markers.empty()) write_aside("--markers: each marker, with its fields and stack");
    if (!recording_.tags.empty()) write_aside("--group-by KEY, for the tags " + some_tag_keys(recording_));
  }

  void write_instances(const SpanGroup& group, const profile::SlowSpans& slow) {
    write_title(title_of(group));
    text_ +=
        fmt::format("  Count {}, p50 {}, p99 {}, max {}\n\n", count_of(group), format_duration(group.durations.p50_ns),
                    format_duration(group.durations.p99_ns), format_duration(group.durations.max_ns));
    const bool are_frames = recording_.markers[group.instances.front()].role == format::MarkerRole::kFrame;
    std::vector<Table::Column> columns = {{"Slowest"}, {"Start"}, {group.track.empty() ? "Thread" : "Track", kText}};
    if (are_frames) columns.insert(columns.end() - 1, {"Frame"});
    Table table(columns);
    for (const uint32_t index : content_.slowest(group)) {
      const Marker& span = recording_.markers[index];
      Cells cells = {(span.unfinished ? "over " : "") + format_duration(span.duration_ns()), instant(span.start),
                     place(span)};
      if (are_frames) cells.insert(cells.end() - 1, std::to_string(span.id));
      table.add_row(std::move(cells));
    }
    text_ += table.render(style_);
    if (group.track.empty() && slow.count != 0) write_excess(slow, group.instances.size() - slow.count);
  }

  void write_excess(const profile::SlowSpans& slow, size_t others) {
    const std::string title = others == 0
                                  ? "Where its wall time went"
                                  : fmt::format("Wall time per instance in the slowest {}, against the other {}",
                                                format_count(slow.count), format_count(others));
    write_section(title, {{"Slow"}, {"Typical"}, {"Module", kText}, {"Function", kFunction}}, slow.excess,
                  [&](const profile::Excess& excess) {
                    return Cells{format_duration(excess.slow_ns), format_duration(excess.typical_ns),
                                 module(excess.function), name(excess.function)};
                  });
    if (slow.excess.empty()) write_aside("Their samples show nothing that the others lack.");
  }

  std::string describe(const Marker& marker) const {
    std::string line = text(marker.name);
    if (marker.role == format::MarkerRole::kFrame) line += fmt::format(" {}", marker.id);
    if (marker.role == format::MarkerRole::kTaskPost) line += " (posted)";
    if (marker.role == format::MarkerRole::kTaskRun) line += " (run)";
    if (marker.category != 0) line += fmt::format(" [{}]", text(marker.category));
    return line;
  }

  void write_markers(const std::vector<uint32_t>& markers) {
    write_title("Markers");
    if (markers.empty()) return write_aside("There are none.");
    Table table({{"Start"}, {"Duration"}, {"Thread", kText}, {"Marker", kFunction}});
    for (const uint32_t index : content_.top(markers)) {
      const Marker& marker = recording_.markers[index];
      table.add_row({instant(marker.start), marker.is_span() ? format_duration(marker.duration_ns()) : "",
                     place(marker), describe(marker)});
      for (const profile::Field& field : recording_.fields_of(marker)) {
        table.add_row({"", "", "", text(field.name) + " = " + format_field(field, recording_.texts[field.text])}, "  ");
      }
      const std::vector<std::string_view> stack = stack_names(profile_, marker.stack);
      for (size_t i = stack.size(); i-- != 0;) table.add_row({"", "", "", std::string(stack[i])}, "  at ");
    }
    write_table(table, markers.size());
  }
};

}  // namespace

std::string annotation_text(const ReportContent& content, const Style& style) {
  return AnnotationText(content, style).render();
}

}  // namespace strobo::cli
