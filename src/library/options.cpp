#include "library/options.h"

#include <utility>

#include "library/ring.h"

namespace strobo::library {
namespace {

using platform::TextBuffer;

// Calls take(word) for each, until one gives an error.
template <typename Take>
strobo_status for_each_word(const char* list, Take take) {
  for (std::string_view rest = list != nullptr ? list : ""; !rest.empty();) {
    const std::string_view word = trimmed(platform::take_until(rest, ','));
    if (const strobo_status status = word.empty() ? STROBO_OK : take(word)) return status;
  }
  return STROBO_OK;
}

void add_word(TextBuffer& list, std::string_view word) { list.add(list.view().empty() ? "" : ",").add(word); }

strobo_status read_features(const char* list, recorder::Features& features, bool& precise, Error error) {
  return for_each_word(list, [&](std::string_view word) {
    const bool turns_off = word[0] == '-';
    word.remove_prefix(turns_off || word[0] == '+' ? 1 : 0);
    const uint32_t feature = recorder::feature_names.find(word).value_or(0);
    // It has no number, so that the program keeps all of those that it had.
    if (feature == 0 && word == "precise") {
      precise = !turns_off;
      return STROBO_OK;
    }
    if (feature == 0) {
      std::array<char, sizeof(strobo_error)> known{};
      list_features(~recorder::Features{0}, known);
      return error.invalid("There is no feature '", word, "'. There are: ", known.data());
    }
    features = turns_off ? features & ~recorder::feature_bit(feature) : features | recorder::feature_bit(feature);
    return STROBO_OK;
  });
}

}  // namespace

void list_features(recorder::Features features, std::span<char> memory) {
  TextBuffer list(memory);
  for (uint32_t feature = 1; feature < recorder::feature_names.size(); ++feature) {
    if ((features & recorder::feature_bit(feature)) != 0) add_word(list, recorder::feature_names.at(feature));
  }
}

std::string_view trimmed(std::string_view text) {
  for (size_t size = 0; std::exchange(size, text.size()) != text.size();) {
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\xc2\xa0", "\xe2\x80\xaf", "\xef\xbb\xbf"}) {
      text.remove_prefix(text.starts_with(space) ? space.size() : 0);
      text.remove_suffix(text.ends_with(space) ? space.size() : 0);
    }
  }
  return text;
}

strobo_status Options::read(const strobo_profiler_options& given, Error error) {
  using recorder::Settings;
  if (const strobo_status status = error.check_size(&given, "strobo_profiler_options")) return status;
  if (given.interval_ns < Settings::kShortestInterval || given.interval_ns > Settings::kLongestInterval) {
    return error.invalid("The interval must be from 100 us to 60 s.");
  }
  // A C program can store any number there.
  std::underlying_type_t<strobo_mode> mode = 0;
  memcpy(&mode, &given.mode, sizeof mode);
  if (mode > STROBO_MODE_STATES) return error.invalid("The mode must be wall, cpu or states.");
  if (given.ring_bytes < Ring::kSmallest || given.ring_bytes > Ring::kLargest) {
    return error.invalid("The ring's size must be from 256 KiB to 1 GiB.");
  }
  if (given.save_gap_ns < 0) return error.invalid("The gap between saves cannot be negative.");
  if (given.threads != nullptr && strlen(given.threads) >= settings.threads.size()) {
    return error.invalid("The filter of threads is longer than 1,023 bytes.");
  }
  if (given.ring_file != nullptr) {
    if (const strobo_status status = error.check_path(given.ring_file)) return status;
    if (!platform::make_absolute(given.ring_file, ring_file)) return error.invalid("The ring file's path is too long.");
  }
  if (const strobo_status status = read_features(given.features, features, settings.precise, error)) return status;

  settings.interval_ns = given.interval_ns;
  sampling_mode = settings.mode = static_cast<format::Mode>(mode);
  ring_bytes = given.ring_bytes;
  save_gap_ns = given.save_gap_ns;
  list_features(features, feature_names);
  TextBuffer threads(settings.threads);
  return for_each_word(given.threads, [&](std::string_view word) {
    add_word(threads, word);
    return STROBO_OK;
  });
}

}  // namespace strobo::library
