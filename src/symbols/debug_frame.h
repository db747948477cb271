#pragma once

#include <cstdint>
#include <string>

#include "symbols/demangle.h"

namespace strobo::symbols {

struct DebugFrame {
  FunctionName function;  // Its name is empty if unknown.
  std::string file;
  uint32_t line = 0;
};

}  // namespace strobo::symbols
