#include "support/json.h"

// Not document.h: Clang 19 cannot compile the one in RapidJSON 1.1.0.
#include <rapidjson/reader.h>

#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace strobo::test {
namespace {

// Files every value under its path.
class Flattener : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Flattener> {
 public:
  explicit Flattener(std::map<std::string, Json::Value>& values) : values_(values) {}

  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method): RapidJSON's names.
  bool Null() { return add(std::monostate{}); }
  bool Bool(bool value) { return add(value); }
  bool RawNumber(const char* text, size_t size, bool /*copy*/) { return add(std::stod(std::string(text, size))); }
  bool String(const char* text, size_t size, bool /*copy*/) { return add(std::string(text, size)); }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    open_.back().key.emplace(text, size);
    return true;
  }
  bool StartObject() { return open(); }
  bool StartArray() { return open(); }
  bool EndObject(size_t size) { return close(size); }
  bool EndArray(size_t size) { return close(size); }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

 private:
  struct Place {
    std::optional<std::string> key;
    size_t index = 0;
  };

  bool add(Json::Value value) {
    std::string path;
    for (const Place& place : open_) path += "/" + place.key.value_or(std::to_string(place.index));
    values_[path] = std::move(value);
    if (!open_.empty()) ++open_.back().index;
    return true;
  }

  bool open() {
    open_.emplace_back();
    return true;
  }

  bool close(size_t size) {
    open_.pop_back();
    return add(Json::Container{size});
  }

  std::map<std::string, Json::Value>& values_;
  std::vector<Place> open_;
};

}  // namespace

Json::Json(std::string text) : text_(std::move(text)) {
  constexpr unsigned kFlags = rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag;
  Flattener flattener(values_);
  rapidjson::StringStream stream(text_.c_str());
  if (rapidjson::Reader().Parse<kFlags>(stream, flattener).IsError()) throw std::runtime_error("not JSON: " + text_);
}

template <typename Type>
const Type& Json::get(const std::string& path) const {
  const auto found = values_.find(path);
  const Type* value = found == values_.end() ? nullptr : std::get_if<Type>(&found->second);
  if (value == nullptr) throw std::runtime_error("no such " + path + " in " + text_);
  return *value;
}

double Json::number(const std::string& path) const { return get<double>(path); }
bool Json::boolean(const std::string& path) const { return get<bool>(path); }
std::string Json::string(const std::string& path) const { return get<std::string>(path); }
size_t Json::size(const std::string& path) const { return get<Container>(path).size; }

std::vector<std::string> Json::items(const std::string& array) const {
  std::vector<std::string> paths(has(array) ? size(array) : 0);
  for (size_t index = 0; index < paths.size(); ++index) paths[index] = array + "/" + std::to_string(index);
  return paths;
}

std::vector<std::string> Json::strings(const std::string& array, const std::string& key) const {
  std::vector<std::string> values = items(array);
  for (std::string& value : values) value = string(key.empty() ? value : value + "/" + key);
  return values;
}

std::string Json::find(const std::string& array, const std::string& key, const std::string& value) const {
  for (const std::string& item : items(array)) {
    if (string(item + "/" + key) == value) return item;
  }
  throw std::runtime_error("no " + key + " " + value + " in " + array + " of " + text_);
}

}  // namespace strobo::test
