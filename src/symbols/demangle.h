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

// Clang names a lambda or a nameless type for its place: "sort<(lambda at /home/me/main.cpp:3:9)>". This keeps only the
// file's name.
std::string without_folders(std::string name);

}  // namespace strobo::symbols
