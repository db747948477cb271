#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

namespace strobo::test {

// A JSON document read by path, such as "/stacks/whole" or "/threads/0/name". Malformed text, a missing value and a
// value of another type all throw.
class Json {
 public:
  struct Container {
    size_t size;
  };
  using Value = std::variant<std::monostate, bool, double, std::string, Container>;

  explicit Json(std::string text);

  const std::string& text() const { return text_; }
  bool has(const std::string& path) const { return values_.contains(path); }
  double number(const std::string& path) const;
  bool boolean(const std::string& path) const;
  std::string string(const std::string& path) const;
  size_t size(const std::string& path) const;  // Of an array or an object.

  // An array that is absent counts as empty in these three.
  std::vector<std::string> items(const std::string& array) const;  // The path of each.
  std::vector<std::string> strings(const std::string& array, const std::string& key = "") const;
  // The path of the first object whose `key` is `value`. Throws if there is none.
  std::string find(const std::string& array, const std::string& key, const std::string& value) const;

 private:
  template <typename Type>
  const Type& get(const std::string& path) const;

  std::string text_;
  std::map<std::string, Value> values_;
};

}  // namespace strobo::test
