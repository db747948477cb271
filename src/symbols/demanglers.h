// The libraries that read mangled names: LLVM's, or else the system's. Each gives an empty name for what it cannot
// read.
#pragma once

#include <string>

#include "symbols/demangle.h"

namespace strobo::symbols {

// Takes over what a demangler has returned: memory from malloc, or null.
std::string take_text(char* text);

FunctionName demangle_itanium(const std::string& symbol);
std::string demangle_rust(const std::string& symbol);

// "ns::draw(int) const", without the result's type, the access or the calling convention.
std::string demangle_microsoft(const std::string& symbol);

}  // namespace strobo::symbols
