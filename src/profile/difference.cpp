#include "profile/difference.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "profile/quantities.h"

namespace strobo::profile {

std::vector<uint32_t> ranked(const Difference& difference, Change FunctionChange::* cost) {
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < difference.functions.size(); ++i) {
    const Change& change = difference.functions[i].*cost;
    if (change.before + change.after != 0) order.push_back(i);
  }
  std::ranges::sort(order, {}, [&](uint32_t i) {
    const Change& change = difference.functions[i].*cost;
    const double size = std::abs(change.stands_out() ? change.relative.value : change.plain.value);
    return std::tuple(!change.stands_out(), change.certain() == 0, -size,
                      std::string_view(difference.functions[i].name));
  });
  return order;
}

// A function that only one side has may just have been renamed.
Verdict judge(const Difference& difference, double limit) {
  const double allowed = limit * difference.whole.before;
  const auto least = [](const Change& change) { return change.plain.value - change.plain.margin; };
  if (least(difference.whole) > allowed) return {Verdict::kFailed};
  const FunctionChange* worst = nullptr;
  for (const FunctionChange& function : difference.functions) {
    if (function.total.before != 0 && least(function.total) > (worst == nullptr ? allowed : least(worst->total)))
      worst = &function;
  }
  if (worst != nullptr) return {Verdict::kFailed, worst};
  return {difference.whole.plain.value + difference.whole.plain.margin > allowed ? Verdict::kUnsure : Verdict::kPassed};
}

std::string format_change(Interval change, double base) {
  return fmt::format("{:+.1f}% \u00b1 {:.1f}%", 100 * change.value / base, 100 * change.margin / base);
}

std::vector<std::string> summary_of(const Difference& difference) {
  const Change& whole = difference.whole;
  const auto amount = [&](double value) { return format_amount(std::llround(value), difference.unit); };
  std::string first =
      fmt::format("In all, {} went from {} to {}", difference.title, amount(whole.before), amount(whole.after));
  if (whole.before != 0) first += ": " + format_change(whole.plain, whole.before);
  std::vector<std::string> sentences = {first + (whole.plain.excludes_zero() ? "." : ", which is within the noise.")};
  if (difference.common.excludes_zero()) {
    sentences.push_back(fmt::format(
        "Most functions changed alike, by {}, as they would with other work or on a machine at another speed.",
        format_change(difference.common, 1)));
  }
  return sentences;
}

}  // namespace strobo::profile
