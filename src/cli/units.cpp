#include "cli/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <stdexcept>

namespace strobo::cli {
namespace {

struct Unit {
  std::initializer_list<std::string_view> spellings;
  double scale;
};

struct Quantity {
  double number;
  std::string digits;
  std::string unit;  // In lower case.
};

// Text that was pasted, or read from a file, brings no-break spaces, line ends and byte order marks.
std::string_view trimmed(std::string_view text) {
  for (size_t size = 0; size != text.size();) {
    size = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0", "\u2009", "\u202f", "\u200b", "\ufeff"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::optional<Quantity> split(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  std::string_view unit = text;
  const std::optional<double> number = profile::take_number(unit);
  if (!number || std::signbit(*number)) return std::nullopt;
  return Quantity{*number, std::string(text.substr(0, text.size() - unit.size())), lower_case(trimmed(unit))};
}

std::optional<double> scaled(const std::optional<Quantity>& quantity, std::initializer_list<Unit> units) {
  if (!quantity) return std::nullopt;
  for (const Unit& unit : units) {
    if (std::ranges::count(unit.spellings, quantity->unit) != 0) return quantity->number * unit.scale;
  }
  return std::nullopt;
}

// One or more parts, as in "1m30s".
std::optional<double> duration_ns(std::string_view text) {
  double sum = 0;
  for (std::optional<Quantity> part = split(text); part;) {
    const std::string rest = part->unit.substr(std::min(part->unit.find_first_of("0123456789."), part->unit.size()));
    part->unit = std::string(trimmed(std::string_view(part->unit).substr(0, part->unit.size() - rest.size())));
    const std::optional<double> ns = scaled(part, {{{"ns"}, 1},
                                                   {{"us", "usec", "\u00b5s", "\u03bcs"}, 1e3},
                                                   {{"ms", "msec"}, 1e6},
                                                   {{"s", "sec", "secs", "second", "seconds"}, 1e9},
                                                   {{"m", "min", "mins", "minute", "minutes"}, 60e9},
                                                   {{"h", "hour", "hours"}, 3600e9}});
    if (!ns) break;
    sum += *ns;
    if (rest.empty()) return sum;
    part = split(rest);
  }
  return std::nullopt;
}

uint64_t whole(double value, std::string_view text) {
  if (value >= 0x1p63) throw std::runtime_error(fmt::format("'{}' is too large", text));
  if (value > 0 && value < 0.5) throw std::runtime_error(fmt::format("'{}' is too small", text));
  return std::llround(value);
}

}  // namespace

uint64_t parse_duration_ns(std::string_view text) {
  if (const std::optional<Quantity> quantity = split(text); quantity && quantity->unit.empty()) {
    if (quantity->number == 0) return 0;
    throw std::runtime_error(fmt::format("the duration '{0}' needs a unit: write {0}s or {0}ms", quantity->digits));
  }
  const std::optional<double> ns = duration_ns(text);
  if (!ns) throw std::runtime_error(fmt::format("'{}' is not a duration such as 100us, 0.5ms, 2s, 1m30s or 1h", text));
  return whole(*ns, text);
}

uint64_t parse_size(std::string_view text) {
  const std::optional<double> bytes = scaled(
      split(text),
      {{{"", "b"}, 1}, {{"k", "kb", "kib"}, 0x1p10}, {{"m", "mb", "mib"}, 0x1p20}, {{"g", "gb", "gib"}, 0x1p30}});
  if (!bytes) throw std::runtime_error(fmt::format("'{}' is not a size such as 512k, 32MB or 1GiB", text));
  return whole(*bytes, text);
}

double parse_rate_hz(std::string_view text) {
  const std::optional<double> hz = scaled(split(text), {{{"", "hz"}, 1}, {{"k", "khz"}, 1e3}});
  if (!hz || *hz == 0 || !std::isfinite(*hz)) {
    throw std::runtime_error(fmt::format("'{}' is not a rate such as 1000, 99Hz or 10kHz", text));
  }
  return *hz;
}

uint64_t parse_count(std::string_view text) {
  const std::optional<double> count = scaled(split(text), {{{""}, 1}});
  if (!count || *count != std::floor(*count)) throw std::runtime_error(fmt::format("'{}' is not a whole number", text));
  return whole(*count, text);
}

double parse_percent(std::string_view text) {
  const std::optional<double> percent = scaled(split(text), {{{"", "%"}, 1}});
  if (!percent || *percent > 100) throw std::runtime_error(fmt::format("'{}' is not a percentage from 0 to 100", text));
  return *percent;
}

std::string parse_name(std::string_view text) {
  if (trimmed(text).empty()) throw std::runtime_error("the name is empty");
  return std::string(trimmed(text));
}

std::vector<std::string> parse_list(std::string_view text) {
  std::vector<std::string> names;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    if (const std::string_view name = trimmed(text.substr(start, end - start)); !name.empty()) names.emplace_back(name);
    start = end + 1;
  }
  if (names.empty()) throw std::runtime_error(fmt::format("'{}' is not a list of names such as render,io", text));
  return names;
}

size_t parse_choice(std::string_view text, const std::vector<std::string>& words) {
  const auto word = std::ranges::find(words, lower_case(trimmed(text)));
  if (word == words.end()) throw std::runtime_error(fmt::format("'{}' is not one of {}", text, fmt::join(words, ", ")));
  return word - words.begin();
}

std::string parse_folder(const std::string& text) {
  std::error_code error;
  if (std::filesystem::is_directory(text, error)) return text;
  throw std::runtime_error(fmt::format("{}: {}", text, error ? error.message() : "not a folder"));
}

}  // namespace strobo::cli
