#pragma once

#include <string>
#include <string_view>

namespace strobo::symbols {

struct FunctionName {
  std::string name;        // With its scope and template arguments.
  std::string parameters;  // "(int, char)" for C++; needed only to tell overloads apart.
};

bool is_mangled(std::string_view symbol);

// Reads C++ and both of Rust's schemes. The parts and clones that a compiler makes of a function, such as
// "parse.cold", get the function's own name.
FunctionName demangle(std::string_view symbol);

}  // namespace strobo::symbols
