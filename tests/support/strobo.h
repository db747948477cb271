// The built product, seen as a user sees it. A test that uses this needs add_dependencies(NAME_test strobo), and
// strobo_agent as well to record.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "support/json.h"
#include "support/process.h"

namespace strobo::test {

std::string strobo_path();
std::string agent_path();

Command strobo_command(std::vector<std::string> arguments);
Outcome run_strobo(std::vector<std::string> arguments);

// One line of `strobo export --format folded`.
struct FoldedStack {
  std::string thread;
  std::vector<std::string> frames;  // Root first.
  uint64_t weight = 0;

  bool has(std::string_view function) const;
};

std::ostream& operator<<(std::ostream& stream, const FoldedStack& stack);

std::vector<FoldedStack> parse_folded(std::string_view text);

// Throws if `strobo export` fails.
std::vector<FoldedStack> folded_stacks(const std::string& recording, const std::string& metric = "cpu",
                                       std::vector<std::string> options = {});

uint64_t total_weight(const std::vector<FoldedStack>& stacks);
uint64_t weight_under(const std::vector<FoldedStack>& stacks, std::string_view function);  // Callees included.

// `strobo info --json` and `strobo report --json`. They throw if the command fails.
Json info_of(const std::string& recording);
Json report_of(const std::string& recording, std::vector<std::string> options = {});

}  // namespace strobo::test
