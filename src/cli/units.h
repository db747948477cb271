// Durations, sizes, rates and lists as people type and read them. The parsers throw std::runtime_error, naming the fix.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profile/quantities.h"

namespace strobo::cli {

using profile::format_count;
using profile::format_duration;
using profile::format_rate;
using profile::format_share;
using profile::format_size;

// "100us", "0.5ms", "2 s", "1m30s", "1h". Only 0 may go without a unit.
uint64_t parse_duration_ns(std::string_view text);

// "32MB", "32MiB", "512k", "4096". Every spelling counts in powers of 1,024.
uint64_t parse_size(std::string_view text);

// "1000", "10kHz", "10k". Above zero.
double parse_rate_hz(std::string_view text);

// "20", "0".
uint64_t parse_count(std::string_view text);

// "0.5", "2%". At most 100.
double parse_percent(std::string_view text);

// The text without the white space around it. Never empty.
std::string parse_name(std::string_view text);

// "a,b", "a, b,". At least one name.
std::vector<std::string> parse_list(std::string_view text);

// Which of `words`, which are in lower case, this is in any case.
size_t parse_choice(std::string_view text, const std::vector<std::string>& words);

// The text itself, if it is the path of a folder.
std::string parse_folder(const std::string& text);

}  // namespace strobo::cli
