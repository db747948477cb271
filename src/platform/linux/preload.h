// The agent's place in LD_PRELOAD. SIGNAL-SAFE.
#pragma once

#include <string_view>

#include "platform/text_buffer.h"

namespace strobo::platform {

constexpr std::string_view kPreloadVariable = "LD_PRELOAD";
constexpr std::string_view kAgentFileName = "libstrobo-agent.so";

// Removes and returns the first library of a list, which the loader splits at colons and spaces. It may be empty.
inline std::string_view take_library(std::string_view& list) {
  return take_until(list, list.find(' ') < list.find(':') ? ' ' : ':');
}

inline bool lists_agent(std::string_view list) {
  while (!list.empty()) {
    if (take_library(list).ends_with(kAgentFileName)) return true;
  }
  return false;
}

inline void add_other_libraries(TextBuffer& out, std::string_view list) {
  for (bool first = true; !list.empty();) {
    const std::string_view library = take_library(list);
    if (library.empty() || library.ends_with(kAgentFileName)) continue;
    out.add(first ? "" : ":").add(library);
    first = false;
  }
}

}  // namespace strobo::platform
