#include "cli/json.h"
#include "cli/report_content.h"
#include "cli/text.h"

namespace strobo::cli {
namespace {

class JsonReport {
 public:
  explicit JsonReport(const ReportContent& content)
      : content_(content), profile_(content.profile), recording_(profile_.recording()) {}

  std::string render() {
    json_.field("metric", profile_.metric_info().name);
    json_.field("unit", profile_.metric_info().unit);
    json_.field("total", profile_.total());
    if (recording_.is_trace()) json_.field("event_ns", static_cast<double>(recording_.trace.event_ps) / 1000);
    json_.objects("functions", content_.top(content_.functions), [&](const auto& cost) {
      write_cost(cost);
      if (recording_.is_trace()) json_.field("calls", content_.call_counts[cost.function]);
    });
    write_threads();
    write_processes();
    const std::vector<profile::WaitCost> waits = wait_costs(profile_);
    json_.objects("waits", content_.top(waits), [&](const profile::WaitCost& wait) {
      json_.field("name", wait.name);
      json_.field("ns", wait.ns);
    });
    if (content_.tree) write_tree();
    if (!content_.calls.empty()) write_calls();
    if (!content_.lines.empty()) write_lines();
    write_annotations(content_, json_);
    return json_.finish();
  }

 private:
  void write_name(uint32_t function) {
    json_.field("name", profile_.functions()[function].name);
    json_.field("module", profile_.functions()[function].module);
    if (profile_.functions()[function].is_script) json_.field("category", std::string_view("script"));
    if (const uint32_t label = profile_.functions()[function].label; label != profile::kNone) {
      json_.field("category", recording_.texts[recording_.labels[label].category]);
    }
  }

  void write_cost(const profile::FunctionCost& cost) {
    write_name(cost.function);
    json_.field("self", cost.self);
    json_.field("total", cost.total);
  }

  void write_split(const profile::TimeSplit& split) {
    json_.field("samples", split.samples);
    json_.field("wall_ns", split.wall_ns);
    json_.field("running_ns", split.running_ns);
    json_.field("runnable_ns", split.runnable_ns);
    json_.field("blocked_ns", split.blocked_ns);
  }

  void write_threads() {
    const std::vector<profile::TimeSplit> splits = thread_times(profile_);
    json_.objects("threads", content_.top(splits), [&](const profile::TimeSplit& split) {
      const profile::Thread& thread = recording_.threads[split.index];
      json_.field("name", thread.name);
      json_.field("pid", recording_.processes[thread.process].pid);
      json_.field("tid", thread.tid);
      write_split(split);
    });
  }

  void write_processes() {
    const std::vector<profile::TimeSplit> splits = process_times(profile_);
    json_.objects("processes", content_.top(splits), [&](const profile::TimeSplit& split) {
      const profile::Process& process = recording_.processes[split.index];
      json_.field("name", process.name());
      json_.field("pid", process.pid);
      json_.field("parent_pid", process.parent_pid);
      json_.values("command", split_arguments(process.command));
      write_split(split);
    });
  }

  // Flat, because parsers refuse nesting as deep as a stack can be.
  void write_tree() {
    json_.objects("tree", *content_.tree, [&](const profile::TreeRow& row) {
      json_.field("depth", row.depth);
      write_cost(row.cost);
      json_.field("repeats", row.repeats);
    });
  }

  void write_calls() {
    const auto write_call = [&](const profile::Call& call) {
      write_name(call.function);
      json_.field("total", call.total);
    };
    json_.objects("calls", content_.calls, [&](const auto& match) {
      write_cost(match.cost);
      json_.objects("callers", content_.top(match.detail.callers), write_call);
      json_.objects("callees", content_.top(match.detail.callees), write_call);
    });
  }

  void write_lines() {
    json_.objects("source", content_.lines, [&](const auto& match) {
      write_cost(match.cost);
      json_.objects("lines", match.detail, [&](const profile::LineCost& line) {
        json_.field("file", recording_.texts[line.file]);
        json_.field("line", line.line);
        json_.field("self", line.self);
        json_.field("total", line.total);
      });
    });
  }

  const ReportContent& content_;
  const profile::Profile& profile_;
  const profile::Recording& recording_;
  JsonWriter json_;
};

}  // namespace

std::string report_json(const ReportContent& content) { return JsonReport(content).render(); }

}  // namespace strobo::cli
