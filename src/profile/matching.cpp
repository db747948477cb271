#include "profile/matching.h"

namespace strobo::profile {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool is_all(std::string_view text, std::string_view letters) { return text.find_first_not_of(letters) == kNowhere; }

// Go's "main.part" is a name of its own, so all but ".cold" count only with a number.
std::string_view without_clone_suffix(std::string_view name) {
  constexpr std::string_view kKinds[] = {".constprop", ".isra",   ".part",        ".lto_priv",
                                         ".llvm",      ".__uniq", ".specialized", ".cold"};
  for (const std::string_view kind : kKinds) {
    const size_t at = name.rfind(kind);
    if (at == kNowhere || at == 0) continue;
    const std::string_view rest = name.substr(at + kind.size());
    if (rest.empty() ? kind == ".cold" : rest.size() > 1 && rest[0] == '.' && is_all(rest.substr(1), "0123456789"))
      return name.substr(0, at);
  }
  for (const std::string_view opening : {" [clone .", " (."}) {
    const size_t at = name.rfind(opening);
    if (at != kNowhere && name.find_first_of(")]", at) == name.size() - 1) return name.substr(0, at);
  }
  return name;
}

}  // namespace

std::string_view without_build_marks(std::string_view name) {
  constexpr int kMostSuffixes = 8;
  for (int i = 0; i < kMostSuffixes; ++i) {
    const std::string_view shorter = without_clone_suffix(name);
    if (shorter.size() == name.size()) break;
    name = shorter;
  }
  constexpr size_t kHashSize = 16;
  const size_t at = name.rfind("::h");
  if (at != kNowhere && name.size() == at + 3 + kHashSize && is_all(name.substr(at + 3), "0123456789abcdef"))
    return name.substr(0, at);
  return name;
}

std::string_view without_parameters(std::string_view name) {
  const size_t close = name.rfind(')');
  if (close == kNowhere || !is_all(name.substr(close + 1), " &constvlaie")) return name;  // const, volatile, & or &&.
  size_t depth = 0;
  for (size_t at = close; at != 0; --at) {
    depth += static_cast<size_t>(name[at] == ')') - static_cast<size_t>(name[at] == '(');
    if (depth == 0) return name.substr(0, at).ends_with("operator") || name[at - 1] == ' ' ? name : name.substr(0, at);
  }
  return name;
}

}  // namespace strobo::profile
