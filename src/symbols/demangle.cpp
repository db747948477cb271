#include "symbols/demangle.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <vector>

#include "profile/limits.h"
#include "symbols/demanglers.h"

namespace strobo::symbols {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

// Go and Fortran have dots in their names, so only the compilers' own endings go.
std::string_view without_clone_suffix(std::string_view symbol) {
  for (const std::string_view suffix :
       {".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm.", ".__uniq.", ".specialized.", ".cold."}) {
    const size_t at = symbol.find(suffix);
    if (at != kNotFound && at != 0 && symbol.find_first_of("0123456789", at) == at + suffix.size()) {
      symbol = symbol.substr(0, at);
    }
  }
  for (const std::string_view suffix : {".cold", ".localalias"}) {
    if (symbol.size() > suffix.size() && symbol.ends_with(suffix)) symbol.remove_suffix(suffix.size());
  }
  return symbol;
}

// "LT" or "u20", from between two dollar signs.
std::optional<char> rust_escape(std::string_view code) {
  constexpr std::array<std::string_view, 8> kCodes = {"SP", "BP", "RF", "LT", "GT", "LP", "RP", "C"};
  constexpr std::string_view kLetters = "@*&<>(),";
  if (const auto known = std::ranges::find(kCodes, code); known != kCodes.end()) {
    return kLetters[known - kCodes.begin()];
  }
  char letter = 0;
  if (code.size() == 3 && code[0] == 'u' && std::from_chars(&code[1], &code[2] + 1, letter, 16).ec == std::errc()) {
    return letter;
  }
  return std::nullopt;
}

void append_rust_part(std::string& name, std::string_view part) {
  if (part.starts_with("_$")) part.remove_prefix(1);
  while (!part.empty()) {
    const size_t end = part.starts_with('$') ? part.find('$', 1) : kNotFound;
    if (const std::optional<char> letter = end == kNotFound ? std::nullopt : rust_escape(part.substr(1, end - 1))) {
      name += *letter;
      part.remove_prefix(end + 1);
    } else if (part.starts_with("..")) {
      name += "::";
      part.remove_prefix(2);
    } else {
      name += part.front();
      part.remove_prefix(1);
    }
  }
}

// Rust's older scheme looks like a nested C++ name whose last part is "h" and a hash. LLVM leaves its escapes in.
std::optional<std::string> demangle_legacy_rust(std::string_view symbol) {
  constexpr size_t kHashPartSize = 17;
  if (!symbol.starts_with("_ZN")) return std::nullopt;
  std::vector<std::string_view> parts;
  for (symbol.remove_prefix(3); !symbol.starts_with('E');) {
    size_t size = 0;
    const auto [end, error] = std::from_chars(std::to_address(symbol.begin()), std::to_address(symbol.end()), size);
    symbol.remove_prefix(end - symbol.data());
    if (error != std::errc() || size > symbol.size()) return std::nullopt;
    parts.push_back(symbol.substr(0, size));
    symbol.remove_prefix(size);
  }
  if (parts.size() < 2 || parts.back().size() != kHashPartSize || !parts.back().starts_with('h') ||
      parts.back().find_first_not_of("0123456789abcdef", 1) != kNotFound) {
    return std::nullopt;
  }
  parts.pop_back();
  std::string name;
  for (const std::string_view part : parts) append_rust_part(name.append(name.empty() ? "" : "::"), part);
  return name;
}

// Debug information has no such tags, and the same function must get the same name from there.
std::string without_abi_tags(std::string name) {
  for (size_t at = name.find("[abi:"); at != kNotFound; at = name.find("[abi:", at)) {
    name.erase(at, std::min(name.find(']', at), name.size()) + 1 - at);
  }
  return name;
}

// GNU's demangler puts the result's type before the name of a template.
std::string_view without_result_type(std::string_view name) {
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < name.size() && (depth != 0 || !name.substr(at).starts_with("operator")); ++at) {
    depth += std::string_view("<([{`").find(name[at]) != kNotFound ? 1 : 0;
    depth -= std::string_view(">)]}'").find(name[at]) != kNotFound ? 1 : 0;
    const bool is_in_scope = at != 0 && name[at - 1] == ')' && name.substr(at).starts_with(" const::");
    if (depth == 0 && name[at] == ' ' && !is_in_scope) start = at + 1;
  }
  return name.substr(start);
}

void replace_all(std::string& text, std::string_view old_part, std::string_view new_part) {
  for (size_t at = text.find(old_part); at != kNotFound; at = text.find(old_part, at + new_part.size()))
    text.replace(at, old_part.size(), new_part);
}

}  // namespace

std::string take_text(char* text) {
  std::string taken = text == nullptr ? "" : text;
  std::free(text);
  return taken;
}

FunctionName split_signature(std::string_view signature) {
  const size_t close = signature.rfind(')');
  const bool has_parameters = close != kNotFound && signature.find_first_of(":>}", close) == kNotFound;
  if (!has_parameters || signature.find(" thunk to ") != kNotFound) return {std::string(signature)};
  int depth = 0;
  for (size_t open = close; open != 0; --open) {
    depth += signature[open] == ')' ? 1 : signature[open] == '(' ? -1 : 0;
    if (depth != 0) continue;
    const std::string_view name = signature.substr(0, open);
    return {std::string(name.ends_with('>') ? without_result_type(name) : name),
            std::string(signature.substr(open, close + 1 - open))};
  }
  return {std::string(signature)};
}

std::string plain_microsoft_name(std::string name) {
  replace_all(name, "`anonymous namespace'", "(anonymous namespace)");
  replace_all(name, "`anonymous-namespace'", "(anonymous namespace)");
  return name;
}

bool is_mangled(std::string_view symbol) {
  return symbol.starts_with("_Z") || symbol.starts_with("_R") || symbol.starts_with('?');
}

FunctionName demangle(std::string_view symbol) {
  if (is_mangled(symbol) && symbol.size() <= profile::kMaxNameSize) {
    if (std::optional<std::string> name = demangle_legacy_rust(symbol)) return {std::move(*name)};
    const std::string bare(symbol.substr(0, symbol.find('.')));
    FunctionName function = symbol.starts_with('?')
                                ? split_signature(plain_microsoft_name(demangle_microsoft(std::string(symbol))))
                            : symbol.starts_with("_R") ? FunctionName{demangle_rust(bare)}
                                                       : demangle_itanium(bare);
    function.name = without_abi_tags(std::move(function.name));
    if (function.parameters == "(void)") function.parameters = "()";
    if (!function.name.empty()) return function;
  }
  return {std::string(without_clone_suffix(symbol))};
}

std::string without_folders(std::string name) {
  constexpr std::string_view kPlace = " at ";
  for (size_t at = name.find(kPlace); at != std::string::npos; at = name.find(kPlace, at)) {
    at += kPlace.size();
    constexpr size_t kAfterDrive = 2;
    const size_t slash = name.find_last_of("/\\", name.find(':', at + kAfterDrive));
    if (slash != std::string::npos && slash >= at) name.erase(at, slash + 1 - at);
  }
  return name;
}

}  // namespace strobo::symbols
