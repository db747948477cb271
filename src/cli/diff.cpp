#include "cli/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/json.h"
#include "cli/table.h"
#include "cli/text.h"
#include "cli/units.h"
#include "export/diff_page.h"
#include "profile/caveats.h"
#include "profile/comparison.h"
#include "profile/output_file.h"

namespace strobo::cli {
namespace {

using profile::Change;
using profile::Comparison;
using profile::Difference;
using profile::FunctionChange;
using profile::Verdict;

constexpr int kGateFailed = 3;

std::array<std::vector<std::string>, 2> sides_of(const DiffOptions& options) {
  const bool by_options = !options.before.empty() && !options.after.empty() && options.pair.empty();
  if (!by_options && (options.pair.size() != 2 || !options.before.empty() || !options.after.empty())) {
    throw UsageError("give two files or folders, or else --before FILE... --after FILE...");
  }
  std::array sides = {files_in(by_options ? options.before : std::vector{options.pair[0]}),
                      files_in(by_options ? options.after : std::vector{options.pair[1]})};
  for (const std::vector<std::string>& side : sides) {
    std::set<std::filesystem::path> seen;
    for (const std::string& path : side) {
      std::error_code unreadable;
      const std::filesystem::path real = std::filesystem::canonical(path, unreadable);
      if (!unreadable && !seen.insert(real).second)
        throw UsageError(path + " is given twice on one side, which would hide how much runs differ");
      if (!options.page.empty()) check_distinct(path, options.page);
    }
  }
  return sides;
}

// The first file's default metric holds for the rest.
Difference compare(const DiffOptions& options, const std::array<std::vector<std::string>, 2>& sides) {
  Comparison comparison;
  std::string metric;
  std::vector<std::string> caveats;
  for (const Comparison::Side side : {Comparison::kBefore, Comparison::kAfter}) {
    for (const std::string& path : sides[side]) {
      const profile::Recording recording = open_profile({path, options.symbol_dirs});
      const std::optional<profile::Metric> same = recording.find_metric(metric);
      const auto add = [&] {
        const profile::Profile profile =
            select(recording, options.selection, same && recording.has(*same) ? *same : recording.default_metric);
        comparison.add(side, path, profile);
        metric = profile.metric_info().name;
        for (const std::string& caveat : caveats_of(profile)) caveats.push_back(fmt::format("{}: {}", path, caveat));
      };
      profile::naming_file(path, add);
    }
  }
  Difference difference = comparison.finish(!options.page.empty());
  difference.caveats.insert(difference.caveats.end(), caveats.begin(), caveats.end());
  return difference;
}

std::string diff_text(const Difference& difference, const DiffOptions& options, std::vector<uint32_t> rows,
                      const Style& style) {
  constexpr size_t kRowsOfText = 20;
  const bool by_total = options.order == DiffOptions::Order::kTotal;
  const auto side = [](const std::vector<std::string>& files) {
    return files.size() == 1 ? shell_quoted(files.front()) : format_count(files.size(), "recording", "recordings");
  };
  std::string text =
      style.bold(fmt::format("Before: {}. After: {}.", side(difference.before_files), side(difference.after_files))) +
      '\n';
  for (const std::string& sentence : summary_of(difference)) text += printable(sentence) + '\n';
  if (rows.empty()) return text + "\nNo function changed by more than the noise.\n";

  const auto amount = [&](double value) {
    return profile::format_amount(std::llround(std::abs(value)), difference.unit);
  };
  std::vector<Table::Column> columns = {
      {"Before"}, {"After"}, {"Change"}, {""}, {"Module", Table::Kind::kText}, {"Function", Table::Kind::kFunction}};
  if (options.all) columns.insert(columns.end() - 2, {"Beyond noise", Table::Kind::kText});
  if (difference.has_rest) columns.insert(columns.begin() + 4, {"Against the rest"});
  Table table(columns);
  const size_t limit = options.limit.value_or(kRowsOfText);
  const size_t hidden = limit == 0 || rows.size() <= limit ? 0 : rows.size() - limit;
  rows.resize(rows.size() - hidden);
  for (const uint32_t index : rows) {
    const FunctionChange& function = difference.functions[index];
    const Change& change = by_total ? function.total : function.self;
    std::vector<std::string> cells = {amount(change.before), amount(change.after),
                                      (change.plain.value < 0 ? "-" : "+") + amount(change.plain.value),
                                      change.before == 0 ? "new" : format_change(change.plain, change.before)};
    if (difference.has_rest) cells.push_back(change.before == 0 ? "" : format_change(change.relative, change.before));
    if (options.all) cells.emplace_back(change.certain() == 0 ? "no" : "yes");
    cells.insert(cells.end(), {function.module, function.name});
    table.add_row(std::move(cells));
  }
  text += '\n' +
          style.bold(printable(fmt::format("{}, by {} {} in a run, at 95% confidence",
                                           options.all ? "All functions" : "Functions that changed",
                                           by_total ? "total" : "their own", difference.title))) +
          '\n' + table.render(style);
  if (hidden != 0) text += style.dim(fmt::format("  and {} more (--limit 0 shows all)", format_count(hidden))) + '\n';
  return text;
}

std::string diff_json(const Difference& difference, const DiffOptions& options, std::vector<uint32_t> rows) {
  JsonWriter json;
  const auto write_change = [&](std::string_view key, const Change& change) {
    json.object(key, [&] {
      json.field("before", change.before);
      json.field("after", change.after);
      json.field("change", change.plain.value);
      json.field("margin", change.plain.margin);
      json.field("relative_change", change.relative.value);
      json.field("relative_margin", change.relative.margin);
      json.field("significant", change.certain() != 0);
    });
  };
  if (options.limit.value_or(0) != 0) rows.resize(std::min(rows.size(), *options.limit));
  json.field("metric", difference.metric);
  json.field("unit", difference.unit);
  json.values("before", difference.before_files);
  json.values("after", difference.after_files);
  write_change("total", difference.whole);
  json.objects("functions", rows, [&](uint32_t index) {
    json.field("name", difference.functions[index].name);
    json.field("module", difference.functions[index].module);
    write_change("self", difference.functions[index].self);
    write_change("total", difference.functions[index].total);
  });
  json.values("notes", difference.caveats);
  return json.finish();
}

int apply_gate(const Difference& difference, double percent) {
  const Verdict verdict = judge(difference, percent / 100);
  if (verdict.outcome == Verdict::kUnsure) {
    say(fmt::format("Passed, but the noise could hide a growth of over {}%. More or longer recordings would tell.",
                    percent));
  } else if (verdict.outcome == Verdict::kFailed && verdict.function != nullptr) {
    say(fmt::format("Failed: {}, with its callees, grew by {} of the whole, which is above {}%.",
                    verdict.function->name, format_change(verdict.function->total.plain, difference.whole.before),
                    percent));
  } else if (verdict.outcome == Verdict::kFailed) {
    say(fmt::format("Failed: {} grew by more than {}%.", difference.title, percent));
  }
  return verdict.outcome == Verdict::kFailed ? kGateFailed : 0;
}

}  // namespace

int run_diff(const DiffOptions& options) {
  const std::array<std::vector<std::string>, 2> sides = sides_of(options);
  std::optional<profile::OutputFile> page;
  if (!options.page.empty()) {
    const std::string name = profile::lower_case(options.page);
    if (!name.ends_with(".html") && !name.ends_with(".htm"))
      throw UsageError("-o writes a page, so its name must end in .html");
    page.emplace(options.page);
  }
  const Difference difference = compare(options, sides);
  if (page) {
    exports::write_diff_page(difference, [&](std::string_view bytes) { page->write(bytes); });
    page->commit_quickly();
  }

  const auto cost = options.order == DiffOptions::Order::kTotal ? &FunctionChange::total : &FunctionChange::self;
  std::vector<uint32_t> rows = ranked(difference, cost);
  if (!options.all)
    std::erase_if(rows, [&](uint32_t index) { return (difference.functions[index].*cost).certain() == 0; });
  print_result(options.json ? diff_json(difference, options, std::move(rows))
                            : diff_text(difference, options, std::move(rows), Style::of(stdout)));
  for (const std::string& caveat : difference.caveats) say(caveat);
  return options.fail_above ? apply_gate(difference, *options.fail_above) : 0;
}

}  // namespace strobo::cli
