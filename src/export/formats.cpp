#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "export/export.h"
#include "profile/text.h"

namespace strobo::exports {
namespace {

constexpr std::array kFormats = {
    Format{.name = "folded", .write = write_folded},
    Format{.name = "pprof", .write = write_pprof, .is_binary = true},
};

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return names;
}

const Format& find_format(std::string_view name) {
  for (const Format& format : kFormats) {
    if (format.name == name) return format;
  }
  throw std::runtime_error(
      fmt::format("the format '{}' is not one of {}", profile::printable(name), fmt::join(format_names(), ", ")));
}

}  // namespace strobo::exports
