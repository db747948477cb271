#include "cli/sampling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/reading.h"
#include "cli/terminal.h"
#include "cli/units.h"
#include "recorder/output.h"
#include "recorder/vocabulary.h"
#include "session/runtimes.h"

namespace strobo::cli {
namespace {

using recorder::Settings;

int64_t interval_within_limits(double asked_ns) {
  if (asked_ns > Settings::kLongestInterval) throw std::runtime_error("the interval may be at most 60 s");
  if (std::round(asked_ns) >= Settings::kShortestInterval) return std::llround(asked_ns);
  say("that rate cannot be reached; recording at 10 kHz, the highest");
  return Settings::kShortestInterval;
}

}  // namespace

std::string parse_program_id(const std::string& text) {
  std::string id = parse_name(text);
  if (id.find_first_not_of("0123456789-") != std::string::npos || std::ranges::count(id, '-') > 1 ||
      id.starts_with('-') || id.ends_with('-')) {
    throw std::runtime_error(fmt::format("'{}' is not a process's id; `strobo ps` lists them", id));
  }
  return id;
}

remote::Settings Sampling::settings() const {
  remote::Settings settings{.mode = mode,
                            .clock = clock,
                            .interval_ns = static_cast<uint64_t>(interval_within_limits(interval_ns)),
                            .threads = fmt::format("{}", fmt::join(threads, ",")),
                            .features = fmt::format("{}", fmt::join(features, ","))};
  if (precise) settings.features += ",precise";
  if (settings.threads.size() >= Settings().threads.size())
    throw std::runtime_error("--threads may have at most 1,023 bytes");
  return settings;
}

uint64_t Sampling::feature_bits() const try {
  std::vector<std::string> names;
  for (uint32_t feature = STROBO_FEATURE_ALLOCATIONS; feature <= STROBO_FEATURE_POWER; ++feature) {
    names.emplace_back(recorder::feature_names.at(feature));
  }
  uint64_t bits = 0;
  for (const std::string& word : features)
    bits |= recorder::feature_bit(STROBO_FEATURE_ALLOCATIONS + parse_choice(word, names));
  return bits;
} catch (const std::runtime_error& error) {
  throw UsageError(std::string("--features: ") + error.what());
}

std::optional<std::vector<std::string>> parse_runtimes(const std::string& text) {
  std::vector<std::string> all = session::runtime_names();
  std::vector<std::string> choices = {"auto", "none", "all"};
  choices.insert(choices.end(), all.begin(), all.end());
  const std::vector<std::string> words = parse_list(text);
  std::vector<std::string> runtimes;
  for (const std::string& word : words) {
    const std::string& choice = choices[parse_choice(word, choices)];
    if (std::ranges::count(all, choice) == 0 && words.size() != 1)
      throw std::runtime_error("'" + choice + "' must stand alone");
    if (choice == "auto") return std::nullopt;
    if (choice == "all") return all;
    if (choice != "none") runtimes.push_back(choice);
  }
  return runtimes;
}

}  // namespace strobo::cli
