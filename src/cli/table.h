#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/terminal.h"

namespace strobo::cli {

// Columns of text. Only the last may be long: it is shortened to fit a terminal.
class Table {
 public:
  enum class Kind : uint8_t { kNumber, kText, kFunction };

  struct Column {
    std::string_view title;
    Kind kind = Kind::kNumber;
  };

  explicit Table(const std::vector<Column>& columns);

  // One cell for each column. They are made printable here. `lead` stands before the last, and is never shortened.
  void add_row(std::vector<std::string> cells, std::string lead = {});

  std::string render(const Style& style) const;

 private:
  std::vector<Kind> kinds_;
  std::vector<std::vector<std::string>> rows_;  // The titles come first.
  std::vector<std::string> leads_;
};

}  // namespace strobo::cli
