#include "cli/table.h"

#include <algorithm>

#include "cli/text.h"

namespace strobo::cli {
namespace {

constexpr std::string_view kGap = "  ";
constexpr size_t kWidestInnerCell = 40;
constexpr size_t kNarrowestLastCell = 32;

}  // namespace

Table::Table(const std::vector<Column>& columns) : rows_(1), leads_(1) {
  for (const Column& column : columns) {
    kinds_.push_back(column.kind);
    rows_.front().emplace_back(column.title);
  }
}

void Table::add_row(std::vector<std::string> cells, std::string lead) {
  for (std::string& cell : cells) {
    cell = printable(cell);
    if (&cell != &cells.back()) cell = shortened(cell, kWidestInnerCell);
  }
  rows_.push_back(std::move(cells));
  leads_.push_back(std::move(lead));
}

std::string Table::render(const Style& style) const {
  std::vector<size_t> widths(kinds_.size() - 1);
  for (const std::vector<std::string>& row : rows_) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], text_width(row[i]));
  }

  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line(kGap);
    for (size_t i = 0; i < widths.size(); ++i) {
      const std::string padding(widths[i] - text_width(row[i]), ' ');
      line.append(kinds_[i] == Kind::kNumber ? padding + row[i] : row[i] + padding).append(kGap);
    }
    line += leads_[&row - rows_.data()];
    const size_t room = std::max(style.width - std::min(style.width, text_width(line)), kNarrowestLastCell);
    line += kinds_.back() == Kind::kFunction ? shortened_function(row.back(), room) : shortened(row.back(), room);
    line.erase(line.find_last_not_of(' ') + 1);
    text.append(&row == &rows_.front() ? style.dim(line) : line).append(1, '\n');
  }
  return text;
}

}  // namespace strobo::cli
