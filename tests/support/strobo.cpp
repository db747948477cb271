#include "support/strobo.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace strobo::test {
namespace {

std::string output_of(std::vector<std::string> arguments) {
  Outcome outcome = run_strobo(std::move(arguments));
  if (outcome.status != 0) throw std::runtime_error("strobo failed: " + outcome.err);
  return std::move(outcome.out);
}

}  // namespace

std::string strobo_path() { return STROBO_BUILD_DIR "/bin/strobo" STROBO_PROGRAM_SUFFIX; }
std::string agent_path() { return STROBO_BUILD_DIR "/lib/strobo/libstrobo-agent.so"; }

Command strobo_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), strobo_path());
  return {.argv = std::move(arguments), .env = {{"DEBUGINFOD_URLS", std::nullopt}}};
}

Outcome run_strobo(std::vector<std::string> arguments) { return run(strobo_command(std::move(arguments))); }

bool FoldedStack::has(std::string_view function) const {
  return std::find(frames.begin(), frames.end(), function) != frames.end();
}

std::ostream& operator<<(std::ostream& stream, const FoldedStack& stack) {
  stream << stack.thread;
  for (const std::string& frame : stack.frames) stream << ';' << frame;
  return stream << ' ' << stack.weight;
}

std::vector<FoldedStack> parse_folded(std::string_view text) {
  std::vector<FoldedStack> stacks;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    const size_t space = line.rfind(' ');
    if (space == std::string::npos) throw std::runtime_error("not a folded stack: " + line);
    FoldedStack& stack = stacks.emplace_back();
    stack.weight = std::stoull(line.substr(space + 1));
    std::istringstream names(line.substr(0, space));
    std::getline(names, stack.thread, ';');
    for (std::string frame; std::getline(names, frame, ';');) stack.frames.push_back(frame);
  }
  return stacks;
}

std::vector<FoldedStack> folded_stacks(const std::string& recording, const std::string& metric,
                                       std::vector<std::string> options) {
  options.insert(options.begin(), {"export", recording, "--format", "folded", "--metric", metric});
  return parse_folded(output_of(std::move(options)));
}

uint64_t total_weight(const std::vector<FoldedStack>& stacks) {
  uint64_t total = 0;
  for (const FoldedStack& stack : stacks) total += stack.weight;
  return total;
}

uint64_t weight_under(const std::vector<FoldedStack>& stacks, std::string_view function) {
  uint64_t total = 0;
  for (const FoldedStack& stack : stacks) total += stack.has(function) ? stack.weight : 0;
  return total;
}

Json info_of(const std::string& recording) { return Json(output_of({"info", recording, "--json"})); }

Json report_of(const std::string& recording, std::vector<std::string> options) {
  options.insert(options.begin(), {"report", recording, "--json"});
  return Json(output_of(std::move(options)));
}

}  // namespace strobo::test
