#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "export/export.h"

namespace strobo::exports {

// Nanoseconds, to be written exactly as so many milliseconds.
struct Milliseconds {
  int64_t ns;
};

// An index, to be written as null if it is kNone.
struct Nullable {
  uint32_t index;
};

// Writes JSON to a sink as it goes. Texts are made printable.
class JsonStream {
 public:
  explicit JsonStream(const Sink& sink) : sink_(sink) {}

  // A text as a JSON string, for raw().
  static std::string quoted(std::string_view text);

  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(std::nullptr_t) { raw("null"); }
  void value(Nullable number) { number.index == profile::kNone ? value(nullptr) : value(number.index); }
  void value(Milliseconds time);
  void value(double number);  // Null if it is not finite.
  void value(bool flag) { raw(flag ? "true" : "false"); }
  void value(std::signed_integral auto number) { integer(number); }
  void value(std::unsigned_integral auto number) { natural(number); }

  // A value that is JSON already.
  void raw(std::string_view json);

  template <typename Value>
  void field(std::string_view key, const Value& content) {
    value(key);
    value(content);
  }

  template <typename WriteFields>
  void object(WriteFields write_fields) {
    writer_.StartObject();
    write_fields();
    writer_.EndObject();
  }

  template <typename WriteItems>
  void array(WriteItems write_items) {
    writer_.StartArray();
    write_items();
    writer_.EndArray();
  }

  template <typename WriteFields>
  void object(std::string_view key, WriteFields write_fields) {
    value(key);
    object(write_fields);
  }

  template <typename WriteItems>
  void array(std::string_view key, WriteItems write_items) {
    value(key);
    array(write_items);
  }

  // An array of what `get` makes of each item.
  template <typename Range, typename Get>
  void column(std::string_view key, const Range& items, Get get) {
    array(key, [&] {
      for (const auto& item : items) value(std::invoke(get, item));
    });
  }

  // An array with an object for each item.
  template <typename Range, typename WriteFields>
  void objects(std::string_view key, const Range& items, WriteFields write_fields) {
    array(key, [&] {
      for (const auto& item : items) object([&] { write_fields(item); });
    });
  }

  // An array of one value, given as JSON, so many times over.
  void repeated(std::string_view key, size_t count, std::string_view json);

  void finish();

 private:
  void integer(int64_t number);
  void natural(uint64_t number);
  void pass_on();

  const Sink& sink_;
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace strobo::exports
