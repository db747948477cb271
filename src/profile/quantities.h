// Numbers as people read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace strobo::profile {

// Takes a decimal number from the start of `text`. Apple's C++ library has no from_chars for these.
std::optional<double> take_number(std::string_view& text);

std::string format_duration(uint64_t ns);
std::string format_size(uint64_t bytes);
std::string format_rate(double hz);

// "1,234 samples", "1 process".
std::string format_count(uint64_t count);
std::string format_count(uint64_t count, std::string_view one, std::string_view many);

// "12.3%".
std::string format_share(uint64_t part, uint64_t whole);

// A weight in a metric's unit: a duration, a size or a plain number.
std::string format_amount(uint64_t amount, std::string_view unit);

}  // namespace strobo::profile
