#pragma once

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "profile/text.h"

namespace strobo::cli {

// Writes one JSON object, in ASCII, so that no name can act on a terminal.
class JsonWriter {
 public:
  JsonWriter() {
    writer_.SetIndent(' ', 2);
    writer_.SetMaxDecimalPlaces(kDecimals);
    writer_.StartObject();
  }

  void value(std::string_view text) {
    const std::string valid = profile::valid_utf8(text);
    writer_.String(valid.data(), valid.size());
  }
  void value(std::same_as<bool> auto flag) { writer_.Bool(flag); }
  void value(uint32_t number) { writer_.Uint(number); }
  void value(uint64_t number) { writer_.Uint64(number); }
  void value(int64_t number) { writer_.Int64(number); }
  void value(double number) { writer_.Double(number); }

  template <typename Value>
  void field(std::string_view key, const Value& content) {
    value(key);
    value(content);
  }

  // For a program's own number: nothing is rounded, and what JSON has no number for is null.
  void exact_field(std::string_view key, double number) {
    value(key);
    writer_.SetMaxDecimalPlaces(decltype(writer_)::kDefaultMaxDecimalPlaces);
    std::isfinite(number) ? writer_.Double(number) : writer_.Null();
    writer_.SetMaxDecimalPlaces(kDecimals);
  }

  template <typename WriteFields>
  void object(std::string_view key, WriteFields write_fields) {
    value(key);
    writer_.StartObject();
    write_fields();
    writer_.EndObject();
  }

  template <typename Range>
  void values(std::string_view key, const Range& items) {
    value(key);
    writer_.StartArray();
    for (const auto& item : items) value(item);
    writer_.EndArray();
  }

  // An array with an object for each item.
  template <typename Range, typename WriteFields>
  void objects(std::string_view key, const Range& items, WriteFields write_fields) {
    value(key);
    writer_.StartArray();
    for (const auto& item : items) {
      writer_.StartObject();
      write_fields(item);
      writer_.EndObject();
    }
    writer_.EndArray();
  }

  std::string finish() {
    writer_.EndObject();
    buffer_.Put('\n');
    return {buffer_.GetString(), buffer_.GetSize()};
  }

 private:
  static constexpr int kDecimals = 6;

  rapidjson::StringBuffer buffer_;
  rapidjson::PrettyWriter<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> writer_{buffer_};
};

}  // namespace strobo::cli
