// Durations, sizes and rates as people type and read them. The parsers throw std::runtime_error, naming the fix.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace strobo::cli {

// "100us", "0.5ms", "2 s", "5min", "1h". Only 0 may go without a unit.
uint64_t parse_duration_ns(std::string_view text);

// "32MB", "32MiB", "512k", "4096". Every spelling counts in powers of 1,024.
uint64_t parse_size(std::string_view text);

// "1000", "10kHz", "10k". Above zero.
double parse_rate_hz(std::string_view text);

std::string format_duration(uint64_t ns);
std::string format_size(uint64_t bytes);
std::string format_rate(double hz);

// "1,234 samples", "1 process".
std::string format_count(uint64_t count);
std::string format_count(uint64_t count, std::string_view one, std::string_view many);

}  // namespace strobo::cli
