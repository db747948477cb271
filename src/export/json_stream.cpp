#include "export/json_stream.h"

#include <fmt/compile.h>

#include <array>
#include <cmath>
#include <cstring>

#include "export/writers.h"
#include "profile/text.h"

namespace strobo::exports {

std::string JsonStream::quoted(std::string_view text) {
  const std::string safe = profile::printable(text);
  rapidjson::StringBuffer buffer;
  rapidjson::Writer(buffer).String(safe.data(), safe.size());
  return {buffer.GetString(), buffer.GetSize()};
}

void JsonStream::value(std::string_view text) {
  pass_on();
  const std::string safe = profile::printable(text);
  writer_.String(safe.data(), safe.size());
}

void JsonStream::value(Milliseconds time) {
  const uint64_t size = time.ns < 0 ? 0 - static_cast<uint64_t>(time.ns) : time.ns;
  std::array<char, 32> text{'-'};
  char* end = fmt::format_to(&text[time.ns < 0 ? 1 : 0], FMT_COMPILE("{}"), size / 1'000'000);
  if (const uint64_t fraction = size % 1'000'000; fraction != 0) {
    char* point = end;
    end = fmt::format_to(point, FMT_COMPILE("{}"), 1'000'000 + fraction);  // The 1 keeps the zeros after it.
    *point = '.';
    while (end[-1] == '0') --end;
  }
  raw({text.data(), end});
}

void JsonStream::value(double number) {
  pass_on();
  std::isfinite(number) ? writer_.Double(number) : writer_.Null();
}

void JsonStream::integer(int64_t number) {
  pass_on();
  writer_.Int64(number);
}

void JsonStream::natural(uint64_t number) {
  pass_on();
  writer_.Uint64(number);
}

// The writer only places the comma, since it would copy a byte at a time.
void JsonStream::raw(std::string_view json) {
  pass_on();
  writer_.RawValue("", 0, rapidjson::kObjectType);
  std::memcpy(buffer_.Push(json.size()), json.data(), json.size());
}

void JsonStream::repeated(std::string_view key, size_t count, std::string_view json) {
  array(key, [&] {
    for (size_t i = 0; i < count; ++i) raw(json);
  });
}

void JsonStream::pass_on() {
  if (buffer_.GetSize() >= kPieceSize) finish();
}

void JsonStream::finish() {
  sink_({buffer_.GetString(), buffer_.GetSize()});
  buffer_.Clear();
}

}  // namespace strobo::exports
