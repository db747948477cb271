#include "library/checks.h"
#include "library/system.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <stdexcept>

namespace strobo::test {

testing::AssertionResult is_ok(const Status& status) {
  return testing::AssertionResult(static_cast<bool>(status)) << "status " << status.code() << ": " << status.message();
}

testing::AssertionResult fails_with(const Status& status, strobo_status code, const std::string& word) {
  const std::string_view message = status.message();
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  const bool explained =
      !message.empty() && (word.empty() || !std::ranges::search(message, word, {}, lower, lower).empty());
  return testing::AssertionResult(status.code() == code && explained)
         << "status " << status.code() << ": " << status.message();
}

testing::AssertionResult is_between(double ns, Duration least, Duration most) {
  constexpr Duration kCalibration = 100us;  // Annotations are timed by the CPU's counter, not by the test's clock.
  return testing::AssertionResult(ns >= (least - kCalibration).count() && ns <= (most + kCalibration).count())
         << ns << " ns, for " << least.count() << " to " << most.count();
}

testing::AssertionResult is_about(double ns, Duration measured) {
  const Duration error = measured / 4 + kCpuClockError;
  return is_between(ns, measured - error, measured + error);
}

Names only(Names frames, const Names& names) {
  std::erase_if(frames, [&](const std::string& frame) { return std::ranges::count(names, frame) == 0; });
  return frames;
}

std::vector<Names> orders_of(const std::vector<FoldedStack>& stacks, const std::string& innermost, const Names& names) {
  std::set<Names> orders;
  for (const FoldedStack& stack : stacks) {
    if (stack.has(innermost)) orders.insert(only(stack.frames, names));
  }
  return {orders.begin(), orders.end()};
}

Saved::Saved(Profiler& profiler, const SaveOptions& options) {
  if (const Status status = profiler.save(path_, options); !status) throw std::runtime_error(status.message());
}

Names Saved::frames(const std::string& metric, const Names& options) const {
  std::set<std::string> names;
  for (const FoldedStack& stack : stacks(metric, options)) names.insert(stack.frames.begin(), stack.frames.end());
  return {names.begin(), names.end()};
}

Names Saved::threads(const std::string& metric) const {
  std::set<std::string> names;
  for (const FoldedStack& stack : stacks(metric)) names.insert(stack.thread);
  return {names.begin(), names.end()};
}

Names Saved::markers() const {
  const Names all = report({"--markers"}).strings("/markers", "name");
  const std::set<std::string> names(all.begin(), all.end());
  return {names.begin(), names.end()};
}

Names Saved::works(const Names& options) const {
  return only(frames("cpu", options), {"first_work", "second_work", "third_work"});
}

std::vector<FoldedStack> stacks_once_waiting_in(Profiler& profiler, const std::string& frame) {
  std::vector<FoldedStack> stacks;
  const auto found = [&] {
    std::this_thread::sleep_for(20ms);
    const Saved saved(profiler);
    if (saved.info().number("/wall_ns") > 0) stacks = saved.stacks("wall");
    return weight_under(stacks, frame) > 0;
  };
  if (!wait_until(found)) throw std::runtime_error("no wait in " + frame + ": " + testing::PrintToString(stacks));
  return stacks;
}

bool comes_to_hold(Profiler& profiler, const std::string& frame) {
  return wait_until([&] {
    std::this_thread::sleep_for(100ms);
    const Saved saved(profiler);
    return saved.info().number("/samples") > 0 && weight_under(saved.stacks(), frame) > 0;
  });
}

}  // namespace strobo::test
