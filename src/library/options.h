// A profiler's options, checked and copied.
#pragma once

#include <strobo/strobo.h>

#include <array>
#include <string_view>

#include "library/error.h"
#include "recorder/output.h"
#include "recorder/settings.h"
#include "recorder/vocabulary.h"

namespace strobo::library {

// The longest wait that any option may ask for: a year.
constexpr int64_t kLongestWait = int64_t{365} * 24 * 3600 * platform::kSecond;

struct Options {
  recorder::Settings settings;  // Its mode and clock are those of the latest start.
  format::Mode sampling_mode = format::Mode::kWall;
  recorder::Features features = recorder::kUsualFeatures;
  uint64_t ring_bytes = 0;
  int64_t save_gap_ns = 0;
  std::array<char, platform::kMaxPathSize> ring_file{};  // Absolute, or empty.
  std::array<char, recorder::Vocabulary::kCapacity*(recorder::Vocabulary::kLongestName + 1)> feature_names{};

  strobo_status read(const strobo_profiler_options& given, Error error);
  bool has(strobo_feature feature) const { return (features & recorder::feature_bit(feature)) != 0; }
  bool is_private() const { return has(STROBO_FEATURE_PRIVACY); }
};

// Their names, between commas.
void list_features(recorder::Features features, std::span<char> memory);

// Without the blanks, no-break spaces and byte order marks that typing and pasting leave around it.
std::string_view trimmed(std::string_view text);

}  // namespace strobo::library
