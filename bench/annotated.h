// Loops that each repeat one annotation around an empty body.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

struct Loop {
  const char* name;
  void (*run)(size_t count, std::string_view text);  // `text` is not known to the compiler.
};

// The first has no annotation.
std::span<const Loop> annotated_loops();
