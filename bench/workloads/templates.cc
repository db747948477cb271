// A few seconds of work for cc1plus.
#include <regex>

bool matches(const std::string& text, const std::string& pattern) { return std::regex_search(text, std::regex(pattern)); }
