// For a C library that has no `sigabbrev_np`. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstddef>

namespace strobo::platform {

inline const char* listed_signal_name(int signal) {
  static constexpr auto kNames = std::to_array<const char*>(
      {nullptr, "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
       "SEGV",  "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
       "TTOU",  "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"});
  return static_cast<size_t>(signal) < kNames.size() ? kNames[signal] : nullptr;
}

}  // namespace strobo::platform
