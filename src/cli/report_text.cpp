#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/report_page.h"
#include "profile/source_file.h"

namespace strobo::cli {
namespace {

using profile::FunctionCost;
using profile::LineCost;
using profile::Metric;
using profile::TimeSplit;
using profile::TreeRow;

constexpr uint32_t kWidestTree = 20;  // Levels of indentation.

bool is_deep(const std::vector<TreeRow>& rows) {
  return std::ranges::any_of(rows, [](const TreeRow& row) { return row.depth > kWidestTree; });
}

struct Indent {
  uint32_t level = 0;
  bool has_siblings = false;
  bool under_caller = false;  // At its caller's level.
};

// In a deep tree, a chain of only children takes one level.
std::vector<Indent> indents_of(const std::vector<TreeRow>& rows) {
  std::vector<Indent> indents(rows.size());
  std::vector<size_t> path;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].depth < path.size()) indents[path[rows[i].depth]].has_siblings = indents[i].has_siblings = true;
    path.resize(rows[i].depth);
    path.push_back(i);
  }
  const bool compact = is_deep(rows);
  for (size_t i = 0; i < rows.size(); ++i) {
    path.resize(rows[i].depth);
    if (!path.empty()) {
      const Indent& caller = indents[path.back()];
      indents[i].under_caller = compact && caller.level != 0 && !caller.has_siblings && !indents[i].has_siblings;
      indents[i].level = caller.level + (indents[i].under_caller ? 0 : 1);
    }
    path.push_back(i);
  }
  return indents;
}

// The lines that lead to each row. Past kWidestTree they start again at the left, after the number of levels left out.
std::vector<std::string> tree_branches(const std::vector<TreeRow>& rows) {
  const std::vector<Indent> indents = indents_of(rows);
  std::vector<std::string> branches(rows.size());
  std::vector<bool> goes_on;  // For each level, whether a later row hangs from the same caller.
  for (size_t i = rows.size(); i-- != 0;) {
    const uint32_t own = indents[i].level;
    goes_on.resize(own + 1);
    const uint32_t left_out = own == 0 ? 0 : (own - 1) / kWidestTree * kWidestTree;
    if (left_out != 0) branches[i] = fmt::format("+{} ", left_out);
    for (uint32_t level = left_out + 1; level < own; ++level) branches[i] += goes_on[level] ? "\u2502 " : "  ";
    if (own != 0) branches[i] += goes_on[own] ? "\u251c " : "\u2514 ";
    goes_on[own] = !indents[i].under_caller;
  }
  return branches;
}

class TextReport : ReportPage {
 public:
  TextReport(const ReportContent& content, const std::vector<std::string>& source_dirs, const Style& style)
      : ReportPage(content, style), source_dirs_(source_dirs) {}

  std::string render() {
    write_heading();
    if (content_.tree) write_tree();
    for (const auto& [cost, calls] : content_.calls) {
      write_function_title(cost);
      write_calls("Called by", calls.callers, cost.total);
      write_calls("Calls", calls.callees, cost.total);
    }
    for (const auto& [cost, lines] : content_.lines) {
      write_function_title(cost);
      write_lines(lines);
    }
    if (content_.is_overview()) {
      if (recording_.session.mode != format::Mode::kStates) write_functions();
      write_threads();
      write_processes();
      write_waits();
    }
    return text_ + annotation_text(content_, style_);
  }

 private:
  bool has_waits() const { return recording_.session.mode == format::Mode::kWall; }
  bool has_states() const { return !recording_.is_trace() || recording_.has_cpu_time(); }

  void write_heading() {
    if (const std::string command = command_line(recording_.session.command); !command.empty()) {
      text_ += style_.bold(shortened(command, style_.width)) + '\n';
    }
    if (!recording_.has_times) return write_totals();
    const uint64_t span = profile_.to_ns() - profile_.from_ns();
    text_ += span == recording_.duration_ns()
                 ? format_duration(span) + " elapsed"
                 : fmt::format("From {} to {}", format_duration(profile_.from_ns()), format_duration(profile_.to_ns()));
    if (profile_.metric() == Metric::kWall) text_ += fmt::format(", {} of threads' wall time", format_duration(total_));
    if (recording_.has_cpu_time())
      text_ += fmt::format(", {} of CPU time", format_duration(profile_.total(Metric::kCpu)));
    if (profile_.metric_info().unit == profile::kBytes)
      text_ += fmt::format(", {} {}", amount(total_), printable(profile_.metric_info().name));
    text_ += ", " + (recording_.is_trace()
                         ? format_count(profile_.total(*recording_.find_metric(profile::kCalls.name)), "call", "calls")
                         : format_count(profile_.total(Metric::kSamples), "sample", "samples"));
    text_ += profile_.is_filtered() ? " after the filter\n" : "\n";
    if (recording_.trace.event_ps != 0) {
      text_ += fmt::format("Each entry and each exit cost about {}, which the times include\n",
                           format_duration(recording_.trace.event_ps / 1000));
    }
  }

  // A pprof or folded file has nothing but its metrics.
  void write_totals() {
    std::vector<std::string> totals;
    for (const Metric metric : recording_.present_metrics()) {
      const profile::MetricInfo& info = recording_.info(metric);
      totals.push_back(
          fmt::format("{}: {}", printable(info.title()), profile::format_amount(profile_.total(metric), info.unit)));
    }
    text_ += fmt::format("In all{}, {}\n", profile_.is_filtered() ? " after the filter" : "", fmt::join(totals, "; "));
  }

  void write_functions() {
    write_title(fmt::format("Functions by {}", measure()));
    if (total_ == 0) return write_aside("There are no samples.");
    const bool with_state = profile_.metric() == Metric::kWall && has_states();
    const profile::NumberMap<profile::WaitCost> states = with_state ? main_states(profile_) : decltype(states){};
    std::vector<Table::Column> columns = {{"Self"}, {""}, {"Total"}, {""}, {"Module", kText}, {"Function", kFunction}};
    if (with_state) columns.insert(columns.end() - 2, {"Mostly", kText});
    if (recording_.is_trace()) columns.insert(columns.begin() + 4, {"Calls"});

    Table table(columns);
    for (const FunctionCost& cost : content_.top(content_.functions)) {
      std::vector<std::string> cells = {share(cost.self),   amount(cost.self),     share(cost.total),
                                        amount(cost.total), module(cost.function), name(cost.function)};
      if (with_state) cells.insert(cells.end() - 2, cost.self == 0 ? "" : states.at(cost.function).name);
      if (recording_.is_trace()) cells.insert(cells.begin() + 4, format_count(content_.call_counts[cost.function]));
      table.add_row(std::move(cells));
    }
    write_table(table, content_.functions.size());
  }

  // `describe` gives a row's id and name.
  template <typename Describe>
  void write_splits(const std::vector<TimeSplit>& splits, std::string_view id, std::string_view what,
                    Describe describe) {
    const bool by_weight = (!recording_.has_times || profile_.metric() > Metric::kSamples) && !has_waits();
    std::vector<Table::Column> columns = {{"Share"},
                                          {by_weight                   ? "Total"
                                           : recording_.has_cpu_time() ? "Running"
                                                                       : "Wall"},
                                          {id},
                                          {what, kText}};
    if (has_waits()) columns.insert(columns.end() - 2, {{"Runnable"}, {"Blocked"}});
    Table table(columns);
    for (const TimeSplit& split : content_.top(splits)) {
      const auto [number, label] = describe(split.index);
      std::vector<std::string> cells = {
          share(split.weight),
          by_weight ? amount(split.weight)
                    : format_duration(recording_.has_cpu_time() ? split.running_ns : split.wall_ns),
          std::to_string(number), label};
      if (has_waits()) {
        cells.insert(cells.end() - 2, {format_duration(split.runnable_ns), format_duration(split.blocked_ns)});
      }
      table.add_row(std::move(cells));
    }
    write_table(table, splits.size());
  }

  void write_threads() {
    const std::vector<TimeSplit> splits = thread_times(profile_);
    if (splits.empty() || (!recording_.has_times && recording_.threads.size() == 1)) return;
    write_title("Threads");
    write_splits(splits, "TID", "Thread", [&](uint32_t index) {
      return std::pair(recording_.threads[index].tid, std::string(recording_.threads[index].name));
    });
  }

  void write_processes() {
    constexpr size_t kLongestCommand = 160;
    const std::vector<TimeSplit> splits = process_times(profile_);
    if (splits.size() < 2) return;
    write_title("Processes");
    write_splits(splits, "PID", "Command", [&](uint32_t index) {
      const profile::Process& process = recording_.processes[index];
      const std::string command = shortened(command_line(process.command), kLongestCommand);
      return std::pair(process.pid, command.empty() ? std::string(process.name()) : command);
    });
  }

  void write_waits() {
    if (profile_.metric() != Metric::kWall) return;
    const std::vector<profile::WaitCost> waits = wait_costs(profile_);
    if (waits.empty()) return;
    write_title("Waits");
    Table table({{"Share"}, {"Time"}, {"Waiting in", kText}});
    for (const profile::WaitCost& wait : content_.top(waits)) {
      table.add_row({share(wait.ns), format_duration(wait.ns), wait.name});
    }
    write_table(table, waits.size());
  }

  void write_tree() {
    const std::vector<TreeRow>& rows = *content_.tree;
    write_title(fmt::format("Call tree by {}", measure()));
    if (rows.empty()) return write_aside(total_ == 0 ? "There are no samples." : "No branch reaches --min-percent.");
    if (is_deep(rows)) write_aside("To save room, a \u2514 right below another is called by it.");
    const std::vector<std::string> branches = tree_branches(rows);
    Table table({{"Total"}, {""}, {"Self"}, {"Function", kFunction}});
    for (size_t i = 0; i < rows.size(); ++i) {
      const FunctionCost& cost = rows[i].cost;
      const std::string repeats = rows[i].repeats == 1 ? "" : fmt::format(" ({} deep)", format_count(rows[i].repeats));
      table.add_row({share(cost.total), amount(cost.total), cost.self == 0 ? "" : share(cost.self),
                     name(cost.function) + repeats},
                    branches[i]);
    }
    text_ += table.render(style_);
  }

  void write_function_title(const FunctionCost& cost) {
    const std::string home = module(cost.function);
    write_title(name(cost.function) + (home.empty() ? "" : " in " + home));
    text_ += fmt::format("  Total {} ({}), self {} ({})\n", amount(cost.total), share(cost.total), amount(cost.self),
                         share(cost.self));
  }

  void write_calls(std::string_view title, const std::vector<profile::Call>& calls, uint64_t whole) {
    if (calls.empty()) return;
    text_ += '\n';
    Table table({{"Share"}, {"Total"}, {"Module", kText}, {title, kFunction}});
    for (const profile::Call& call : content_.top(calls)) {
      table.add_row({format_share(call.total, whole), amount(call.total), module(call.function), name(call.function)});
    }
    write_table(table, calls.size());
  }

  void write_lines(const std::vector<LineCost>& lines) {
    std::map<std::string_view, std::map<uint64_t, LineCost>> files;
    for (const LineCost& line : lines) {
      if (line.line != 0) files[recording_.texts[line.file]][line.line] = line;
    }
    if (files.empty())
      return write_aside("No lines are known: build it with -g, or give its debug file with --symbol-dir.");
    for (const auto& [path, costs] : files) write_source(path, costs);
    if (const auto unplaced = std::ranges::find(lines, 0U, &LineCost::line); unplaced != lines.end()) {
      write_aside(fmt::format("The compiler gave no line to {} total, {} self.", share(unplaced->total),
                              share(unplaced->self)));
    }
  }

  void write_source(std::string_view path, const std::map<uint64_t, LineCost>& costs) {
    const std::optional<profile::SourceFile> source = profile::find_source(path, source_dirs_);
    text_ += "\n  " + printable(source ? source->path : path) + '\n';
    if (!source) {
      write_aside("The file is not there: say where the source is with --source-dir.");
    } else if (recording_.session.unix_time != 0 && source->modified > recording_.session.unix_time) {
      write_aside("The file is newer than the recording, so its lines may have moved.");
    }

    const uint64_t context = source ? 3 : 0;
    const uint64_t length = source ? source->lines.size() : 0;
    Table table({{"Self"}, {"Total"}, {"Line"}, {"", kText}});
    uint64_t next = 1;
    for (const auto& [line, ignored] : costs) {
      const uint64_t first = std::max(next, line - std::min(line, context));
      if (source && next != 1 && first != next) table.add_row({"", "", "...", ""});
      for (next = first; next <= std::max(line, std::min(line + context, length)); ++next) {
        const auto cost = costs.find(next);
        const bool has_cost = cost != costs.end();
        table.add_row({has_cost && cost->second.self != 0 ? share(cost->second.self) : "",
                       has_cost ? share(cost->second.total) : "", std::to_string(next),
                       next <= length ? source->lines[next - 1] : ""});
      }
    }
    text_ += table.render(style_);
  }

  const std::vector<std::string>& source_dirs_;
};

}  // namespace

std::string report_text(const ReportContent& content, const std::vector<std::string>& source_dirs, const Style& style) {
  return TextReport(content, source_dirs, style).render();
}

}  // namespace strobo::cli
