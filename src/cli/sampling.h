// What the commands that record have in common: whom to ask, and for what.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "recorder/settings.h"
#include "remote/programs.h"

namespace strobo::cli {

struct Target {
  std::optional<std::string> id;
  std::optional<std::string> folder;

  remote::Folders folders() const { return remote::folders_for(folder); }
  remote::Program find() const { return remote::find_program(folders(), id.value()); }
};

// "1234", or "1-4026532001" as `strobo ps` has it for a container.
std::string parse_program_id(const std::string& text);

struct Sampling {
  format::Mode mode = format::Mode::kWall;
  format::TraceClock clock = format::TraceClock::kWall;
  double interval_ns = platform::kMillisecond;  // As asked, which may be out of range.
  std::vector<std::string> threads;
  std::vector<std::string> features;
  bool precise = false;

  // A running program checks the features itself, since it may have its own.
  remote::Settings settings() const;

  // Throws UsageError for one that is not for unmodified programs.
  uint64_t feature_bits() const;
};

// The value of --runtimes; nothing for "auto". Throws std::runtime_error for a word that is not known.
std::optional<std::vector<std::string>> parse_runtimes(const std::string& text);

}  // namespace strobo::cli
