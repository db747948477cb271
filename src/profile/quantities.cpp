#include "profile/quantities.h"

#include <fmt/core.h>

#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "profile/metrics.h"

namespace strobo::profile {
namespace {

// Three significant digits, or more before the point.
std::string with_unit(double value, std::string_view unit) {
  const int decimals = static_cast<int>(value < 9.995) + static_cast<int>(value < 99.95);
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

}  // namespace

std::string format_duration(uint64_t ns) {
  const auto value = static_cast<double>(ns);
  if (ns == 0) return "0";
  if (ns < 1000) return fmt::format("{} ns", ns);
  if (value < 999.5e3) return with_unit(value / 1e3, "us");
  if (value < 999.5e6) return with_unit(value / 1e6, "ms");
  return with_unit(value / 1e9, "s");
}

std::string format_size(uint64_t bytes) {
  const auto value = static_cast<double>(bytes);
  if (value < 0x1p10) return fmt::format("{} B", bytes);
  if (value < 0x1p20) return with_unit(value / 0x1p10, "KiB");
  if (value < 0x1p30) return with_unit(value / 0x1p20, "MiB");
  return with_unit(value / 0x1p30, "GiB");
}

std::string format_rate(double hz) {
  return hz < 99.5 ? fmt::format("{:.3g} Hz", hz) : format_count(std::llround(hz)) + " Hz";
}

std::string format_count(uint64_t count) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string format_count(uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", format_count(count), count == 1 ? one : many);
}

std::string format_share(uint64_t part, uint64_t whole) {
  return fmt::format("{:.1f}%", whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string format_amount(uint64_t amount, std::string_view unit) {
  if (unit == kNanoseconds) return format_duration(amount);
  return unit == kBytes ? format_size(amount) : format_count(amount);
}

std::optional<double> take_number(std::string_view& text) {
  const std::string digits(text.substr(0, text.find_first_not_of("0123456789.eE+-")));
  char* end = nullptr;
  errno = 0;
  const double number = std::strtod(digits.c_str(), &end);
  if (end == digits.c_str() || digits.starts_with('+') || errno != 0) return std::nullopt;
  text.remove_prefix(end - digits.c_str());
  return number;
}

}  // namespace strobo::profile
