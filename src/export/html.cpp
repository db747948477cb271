// The data of the page, which web/data.js describes. It has only what passes the filter, with every metric.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "export/page.h"
#include "export/renumbering.h"
#include "export/source_excerpts.h"
#include "export/writers.h"
#include "profile/caveats.h"
#include "profile/fields.h"
#include "profile/quantities.h"
#include "profile/statistics.h"

namespace strobo::exports {
namespace {

using profile::Activity;
using profile::kNone;
using profile::Marker;
using profile::StackTree;

enum FunctionKind : uint8_t { kCode, kLabel, kWait, kMissingFrames, kStandIn };
enum ActivityFlag : uint8_t { kRunning = 1, kRunnable = 2, kInterval = 4, kSample = 8, kCut = 16 };
enum MarkerFlag : uint8_t { kSeenOpen = 1, kUnfinished = 2 };

// A sample or an amount.
struct Entry {
  uint64_t end;
  uint64_t value;
  uint32_t thread;
  uint32_t activity;
  uint32_t stack;
  uint32_t spans;
};

// Numbers the nodes that are wanted and those above them, parents first. The root stays 0.
Renumbering with_ancestors(const StackTree& tree, std::vector<bool> wanted) {
  for (uint32_t node = tree.size() - 1; node != StackTree::kRoot; --node) {
    if (wanted[node]) wanted[tree.parent(node)] = true;
  }
  Renumbering numbers(tree.size());
  for (uint32_t node = 0; node < tree.size(); ++node) {
    if (wanted[node] || node == StackTree::kRoot) numbers(node);
  }
  return numbers;
}

class HtmlWriter {
 public:
  HtmlWriter(const profile::Profile& profile, const Options& options, const Sink& sink)
      : profile_(profile),
        recording_(profile.recording()),
        options_(options),
        page_(title_of(recording_), "main.js", sink) {}

  Notes write() {
    write_samples();
    write_markers();
    write_activities();
    write_stacks();
    write_functions();
    if (options_.with_source && !recording_.is_private())
      excerpts_ = source_excerpts(recording_, lines_, options_.source_dirs);
    page_.finish([&](JsonStream& json) { write_rest(json); });
    if (excerpts_.empty()) return {};
    return {fmt::format("The page has lines from {}; --no-source leaves them out.",
                        profile::format_count(excerpts_.size(), "source file", "source files"))};
  }

 private:
  uint32_t text(std::string_view text) { return texts_.intern(text); }
  uint32_t text(uint32_t id) { return text(recording_.texts[id]); }
  uint64_t time_of(uint64_t time) const { return std::max<int64_t>(0, recording_.since_start(time)); }

  // By thread, and then by time.
  std::vector<Entry> sorted_entries() const {
    std::vector<size_t> places(recording_.threads.size() + 1);
    for (const profile::Row& row : profile_.rows()) places[profile_.activity(row).thread + 1] += row.count;
    std::partial_sum(places.begin(), places.end(), places.begin());
    std::vector<Entry> entries(places.back());
    const auto add = [&](uint64_t end, uint64_t value, uint32_t activity, uint32_t stack, uint32_t spans) {
      const uint32_t thread = recording_.activities[activity].thread;
      entries[places[thread]++] = {time_of(end), value, thread, activity, stack, spans};
    };
    const profile::Samples& samples = recording_.samples;
    for (size_t i = 0; i < samples.size(); ++i) {
      if (const auto part = profile_.part_of(i)) {
        add(part->end, part->duration_ns, samples.activity[i], samples.stack[i],
            samples.spans.empty() ? 0 : samples.spans[i]);
      }
    }
    for (const profile::Amount& amount : recording_.amounts) {
      if (profile_.passes(amount)) add(amount.time, amount.value, amount.activity, amount.stack, 0);
    }
    for (size_t thread = 0; thread < recording_.threads.size(); ++thread) {
      const std::span own(entries.data() + (thread == 0 ? 0 : places[thread - 1]), entries.data() + places[thread]);
      if (!std::ranges::is_sorted(own, {}, &Entry::end)) std::ranges::sort(own, {}, &Entry::end);
    }
    return entries;
  }

  void write_samples() {
    const std::vector<Entry> entries = sorted_entries();
    std::vector<bool> wanted(recording_.stacks.size());
    for (const profile::Row& row : profile_.rows()) wanted[row.stack] = true;
    for (const uint32_t marker : profile_.markers()) wanted[recording_.markers[marker].stack] = true;
    stacks_ = with_ancestors(recording_.stacks, std::move(wanted));

    Entry last{};
    page_.column("sample.step", entries, [&](const Entry& entry) {
      const Entry before = std::exchange(last, entry);
      return entry.end - (before.thread == entry.thread ? before.end : 0);
    });
    page_.column("sample.value", entries, &Entry::value);
    page_.column("sample.activity", entries, [&](const Entry& entry) { return activities_(entry.activity); });
    page_.column("sample.stack", entries, [&](const Entry& entry) { return stacks_.find(entry.stack); });
    page_.column("sample.spans", entries, &Entry::spans);
    for (const uint32_t activity : activities_.used()) threads_(recording_.activities[activity].thread);
  }

  void write_markers() {
    Renumbering numbers(recording_.markers.size());
    for (const uint32_t index : profile_.markers()) numbers(index);
    page_.column("link.outer", recording_.open_spans, &profile::OpenSpan::outer);
    page_.column("link.marker", recording_.open_spans, [&](const profile::OpenSpan& link) {
      return link.marker == kNone ? 0 : numbers.find(link.marker) + 1;
    });

    const auto column = [&](std::string_view name, auto get) {
      page_.column(name, profile_.markers(),
                   [&](uint32_t index) -> uint64_t { return get(recording_.markers[index]); });
    };
    const auto thread = [&](uint32_t index) { return index == kNone ? 0 : threads_(index) + 1; };
    column("marker.end", [&](const Marker& marker) { return time_of(marker.end); });
    column("marker.duration", [](const Marker& marker) { return marker.duration_ns(); });
    column("marker.thread", [&](const Marker& marker) { return thread(marker.thread); });
    column("marker.process", [&](const Marker& marker) { return processes_(marker.process); });
    column("marker.track", [&](const Marker& marker) { return text(marker.track); });
    column("marker.name", [&](const Marker& marker) { return text(marker.name); });
    column("marker.category", [&](const Marker& marker) { return text(marker.category); });
    column("marker.role", [](const Marker& marker) { return static_cast<uint8_t>(marker.role); });
    column("marker.flags", [](const Marker& marker) {
      return (marker.seen_open ? kSeenOpen : 0) | (marker.unfinished ? kUnfinished : 0);
    });
    column("marker.id", [](const Marker& marker) { return marker.id; });
    column("marker.stack", [&](const Marker& marker) { return stacks_.find(marker.stack); });
    column("marker.poster", [&](const Marker& marker) { return thread(marker.posted_by); });
    column("marker.waited", [](const Marker& marker) {
      return marker.posted_at == 0 ? 0 : marker.start - std::min(marker.start, marker.posted_at) + 1;
    });
    column("marker.fields", [](const Marker& marker) { return marker.field_count; });

    std::vector<uint32_t> fields;  // A name, then its value.
    for (const uint32_t index : profile_.markers()) {
      for (const profile::Field& field : recording_.fields_of(recording_.markers[index])) {
        fields.push_back(text(field.name));
        fields.push_back(field.type == format::FieldType::kText ? text(field.text) : text(format_field(field, {})));
      }
    }
    page_.column("fields", fields, std::identity());
  }

  void write_activities() {
    std::vector<bool> wanted(recording_.tag_sets.size());
    for (const uint32_t index : activities_.used()) wanted[recording_.activities[index].tags] = true;
    const Renumbering sets = with_ancestors(recording_.tag_sets, std::move(wanted));
    const auto tag = [&](uint32_t set) {
      return set == StackTree::kRoot ? profile::Tag{} : recording_.tags[recording_.tag_sets.frame(set)];
    };
    page_.column("tags.parent", sets.used(), [&](uint32_t set) { return sets.find(recording_.tag_sets.parent(set)); });
    page_.column("tags.key", sets.used(), [&](uint32_t set) { return text(tag(set).key); });
    page_.column("tags.value", sets.used(), [&](uint32_t set) { return text(tag(set).value); });

    const auto column = [&](std::string_view name, auto get) {
      page_.column(name, activities_.used(),
                   [&](uint32_t index) -> uint64_t { return get(recording_.activities[index]); });
    };
    column("activity.thread", [&](const Activity& activity) { return threads_(activity.thread); });
    column("activity.tags", [&](const Activity& activity) { return sets.find(activity.tags); });
    column("activity.state", [&](const Activity& activity) { return text(activity.program_state); });
    column("activity.metric",
           [](const Activity& activity) { return activity.metric ? static_cast<uint8_t>(*activity.metric) + 1 : 0; });
    column("activity.flags", [](const Activity& activity) {
      const bool is_cut = activity.has_own_stack && activity.end != format::StackEnd::kWhole &&
                          activity.end != format::StackEnd::kNotWalked;
      return (activity.is_running() ? kRunning : 0) |
             (activity.is_waiting() && activity.state == format::ThreadState::kRunnable ? kRunnable : 0) |
             (activity.is_interval() ? kInterval : 0) | (activity.is_sample() ? kSample : 0) | (is_cut ? kCut : 0);
    });
    page_.column("activity.wait", activities_.used(), [&](uint32_t index) {
      const uint32_t wait = profile_.functions().wait(index);
      if (wait == kNone) return uint32_t{0};
      kinds_[wait] = kWait;
      return functions_(wait) + 1;
    });
  }

  void write_stacks() {
    const StackTree& tree = recording_.stacks;
    Renumbering locations(recording_.locations.size());
    page_.column("stack.up", stacks_.used(),
                 [&](uint32_t node) { return stacks_.find(node) - stacks_.find(tree.parent(node)); });
    page_.column("stack.location", stacks_.used(),
                 [&](uint32_t node) { return node == StackTree::kRoot ? 0 : locations(tree.frame(node)); });

    const profile::Functions& functions = profile_.functions();
    std::vector<std::pair<profile::Frame, bool>> frames;
    for (const uint32_t location : locations.used()) {
      for (size_t i = 0; i < functions.at(location).size(); ++i) {
        const profile::Frame& frame = functions.at(location)[i];
        frames.emplace_back(frame, functions.is_inlined(location, i));
        if (frame.line != 0) lines_[frame.file].insert(frame.line);
        if (location <= profile::kNoStack)
          kinds_[frame.function] = location <= profile::kOmittedFrames ? kMissingFrames : kStandIn;
      }
    }
    page_.column("location.frames", locations.used(), [&](uint32_t location) { return functions.at(location).size(); });
    page_.column("frame.function", frames, [&](const auto& entry) { return functions_(entry.first.function); });
    page_.column("frame.file", frames, [&](const auto& entry) { return text(entry.first.file); });
    page_.column("frame.line", frames, [](const auto& entry) { return entry.first.line; });
    page_.column("frame.inlined", frames, [](const auto& entry) { return entry.second ? 1 : 0; });
  }

  void write_functions() {
    const profile::Functions& functions = profile_.functions();
    const std::vector<uint32_t>& used = functions_.used();
    page_.column("function.name", used, [&](uint32_t i) { return text(functions[i].name); });
    page_.column("function.module", used, [&](uint32_t i) { return text(functions[i].module); });
    page_.column("function.kind", used, [&](uint32_t i) { return functions[i].label == kNone ? kinds_[i] : kLabel; });
    page_.column("function.category", used, [&](uint32_t i) {
      if (functions[i].is_script) return text("script");
      return functions[i].label == kNone ? 0 : text(recording_.labels[functions[i].label].category);
    });
  }

  void write_counters(JsonStream& json) {
    std::vector<const profile::Counter*> counters;
    for (const profile::Counter& counter : recording_.counters) {
      if (!profile_.is_filtered() || processes_.find(counter.process) != kNone) counters.push_back(&counter);
    }
    json.objects("counters", counters, [&](const profile::Counter* counter) {
      std::vector<profile::Counter::Value> values = counter->values;
      std::erase_if(
          values, [&](const auto& point) { return !profile_.is_in_range(point.time) || !std::isfinite(point.value); });
      json.field("name", recording_.texts[counter->name]);
      json.field("process", processes_(counter->process));
      json.column("times", values, [&](const auto& point) { return time_of(point.time); });
      json.column("values", values, &profile::Counter::Value::value);
    });
  }

  void write_rest(JsonStream& json) {
    const profile::Statistics statistics = statistics_of(recording_);
    json.field("title", title_of(recording_));
    json.field("hasTimes", recording_.has_times);
    json.field("from", profile_.from_ns());
    json.field("to", profile_.to_ns());
    json.field("interval", recording_.session.interval_ns);
    json.field("isTrace", recording_.is_trace());
    json.field("rate", statistics.rate_reached_hz);
    json.field("isFiltered", profile_.is_filtered());
    json.field("dropped", statistics.totals.dropped_buffer_full + statistics.totals.dropped_busy +
                              statistics.totals.dropped_backed_off);
    json.column("caveats", caveats_of(profile_.by(recording_.default_metric)), std::identity());
    json.field("lacksWaits", recording_.has_times && recording_.session.mode == format::Mode::kCpu);
    json.field("metric", profile_.metric_info().name);
    json.objects("metrics", recording_.metrics, [&](const profile::MetricInfo& metric) {
      json.field("name", metric.name);
      json.field("title", metric.title());
      json.field("unit", metric.unit);
      json.field("present", metric.present);
    });
    json.objects("threads", threads_.used(), [&](uint32_t index) {
      const profile::Thread& thread = recording_.threads[index];
      json.field("name", thread.name);
      json.field("tid", thread.tid);
      json.field("isMain", thread.is_main);
      json.field("process", processes_(thread.process));
    });
    write_counters(json);
    json.objects("processes", processes_.used(), [&](uint32_t index) {
      json.field("name", recording_.processes[index].name());
      json.field("pid", recording_.processes[index].pid);
      json.field("start", time_of(recording_.processes[index].start_time));
    });
    json.objects("sources", excerpts_, [&](const Excerpt& excerpt) {
      json.field("file", text(excerpt.file));
      json.field("isNewer", excerpt.is_newer);
      json.column("numbers", excerpt.lines, [](const auto& line) { return line.first; });
      json.column("lines", excerpt.lines, [](const auto& line) { return std::string_view(line.second); });
    });
    json.array("texts", [&] {
      for (uint32_t i = 0; i < texts_.size(); ++i) json.value(texts_[i]);
    });
  }

  const profile::Profile& profile_;
  const profile::Recording& recording_;
  const Options& options_;
  PageWriter page_;
  profile::TextTable texts_;
  Renumbering stacks_{0};
  Renumbering activities_{recording_.activities.size()};
  Renumbering threads_{recording_.threads.size()};
  Renumbering processes_{recording_.processes.size()};
  Renumbering functions_{profile_.functions().size()};
  std::vector<FunctionKind> kinds_ = std::vector<FunctionKind>(profile_.functions().size());
  std::map<uint32_t, std::set<uint32_t>> lines_;  // Those that some stack has, by file.
  std::vector<Excerpt> excerpts_;
};

}  // namespace

Notes write_html(const profile::Profile& profile, const Options& options, const Sink& sink) {
  return HtmlWriter(profile, options, sink).write();
}

}  // namespace strobo::exports
