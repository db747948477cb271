// A report's text while it is being written.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "cli/report_content.h"
#include "cli/table.h"
#include "cli/text.h"
#include "cli/units.h"

namespace strobo::cli {

class ReportPage {
 protected:
  // GCC 12 crashes on a `using enum` here.
  static constexpr Table::Kind kText = Table::Kind::kText;
  static constexpr Table::Kind kFunction = Table::Kind::kFunction;

  ReportPage(const ReportContent& content, const Style& style) : content_(content), style_(style) {}

  std::string share(uint64_t weight) const { return format_share(weight, total_); }
  std::string name(uint32_t function) const { return std::string(profile_.functions()[function].name); }

  // For a label, its category.
  std::string module(uint32_t function) const {
    const profile::Function& entry = profile_.functions()[function];
    if (entry.label == profile::kNone) return std::string(entry.module);
    const uint32_t category = recording_.labels[entry.label].category;
    return fmt::format("[{}]", category == 0 ? "label" : recording_.texts[category]);
  }

  std::string amount(uint64_t weight) const { return profile::format_amount(weight, profile_.metric_info().unit); }

  std::string_view measure() const { return profile_.metric_info().title(); }

  void write_title(std::string_view title) { text_ += '\n' + style_.bold(printable(title)) + '\n'; }
  void write_aside(std::string_view aside) { text_ += "  " + style_.dim(printable(aside)) + '\n'; }

  void write_table(const Table& table, size_t rows) {
    text_ += table.render(style_);
    if (rows <= content_.limit) return;
    write_aside(fmt::format("and {} more (--limit 0 shows all)", format_count(rows - content_.limit)));
  }

  const ReportContent& content_;
  const profile::Profile& profile_ = content_.profile;
  const profile::Recording& recording_ = profile_.recording();
  Style style_;
  uint64_t total_ = profile_.total();
  std::string text_;
};

}  // namespace strobo::cli
