#pragma once

#include <string>
#include <string_view>

namespace strobo::symbols {

struct FunctionName {
  std::string name;        // With its scope and template arguments.
  std::string parameters;  // "(int, char)" for C++; needed only to tell overloads apart.
};

bool is_mangled(std::string_view symbol);

// Reads both schemes of C++ and both of Rust. The parts and clones that a compiler makes of a function, such as
// "parse.cold", get the function's own name.
FunctionName demangle(std::string_view symbol);

// For a demangler that gives one text, such as "int ns::max<int>(int, int) const".
FunctionName split_signature(std::string_view signature);

// Spells an anonymous namespace as the other compilers do.
std::string plain_microsoft_name(std::string name);

// Clang names a lambda or a nameless type for its place: "sort<(lambda at /home/me/main.cpp:3:9)>". This keeps only the
// file's name.
std::string without_folders(std::string name);

}  // namespace strobo::symbols
