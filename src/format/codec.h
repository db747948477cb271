// Records to bytes and back: a kind, a length, then the fields in order. SIGNAL-SAFE.
#pragma once

#include <cstring>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>

#include "format/bytes.h"
#include "format/records.h"

namespace strobo::format {

constexpr size_t kMaxRecordPrefix = 1 + kMaxVarintSize;

// A body is written where a one-byte length would leave it, and moved up in the rare case that it needs more.
inline uint8_t* begin_record(uint8_t* record, RecordKind kind) {
  record[0] = static_cast<uint8_t>(kind);
  return record + 2;
}

inline uint8_t* end_record(uint8_t* record, uint8_t* end) {
  uint8_t* body = record + 2;
  const size_t size = end - body;
  size_t shift = 0;
  for (size_t rest = size >> 7; rest != 0; rest >>= 7) ++shift;
  if (shift != 0) std::memmove(body + shift, body, size);
  put_varint(record + 1, size);
  return end + shift;
}

namespace detail {

inline size_t max_field_size(std::string_view text) { return kMaxVarintSize + text.size(); }
template <typename Number>
size_t max_field_size(Number /*number*/) {
  return kMaxVarintSize;
}

inline uint8_t* put_field(uint8_t* out, std::string_view text) { return put_string(out, text); }
template <typename Number>
uint8_t* put_field(uint8_t* out, Number number) {
  return put_varint(out, static_cast<uint64_t>(number));
}

inline void get_field(ByteReader& in, std::string_view& text) { text = in.string(); }
template <typename Number>
void get_field(ByteReader& in, Number& number) {
  const uint64_t value = in.varint();
  number = static_cast<Number>(value);
  if (static_cast<uint64_t>(number) != value) in.fail();
}

}  // namespace detail

template <typename Record>
size_t max_encoded_size(Record record) {
  return std::apply([](auto&... field) { return (kMaxRecordPrefix + ... + detail::max_field_size(field)); },
                    record.fields());
}

// `out` has room for max_encoded_size(record). Returns the new end.
template <typename Record>
uint8_t* encode(uint8_t* out, Record record) {
  uint8_t* end = begin_record(out, Record::kKind);
  std::apply([&](auto&... field) { ((end = detail::put_field(end, field)), ...); }, record.fields());
  return end_record(out, end);
}

// Fields that an older writer did not have keep their defaults; those that a newer one added are ignored.
// An enumeration may hold a value that this version has no name for.
template <typename Record>
std::optional<Record> decode(Bytes body) {
  Record record;
  ByteReader in(body);
  std::apply([&](auto&... field) { ((in.at_end() ? void() : detail::get_field(in, field)), ...); }, record.fields());
  return in.failed() ? std::nullopt : std::optional(record);
}

struct RawRecord {
  RecordKind kind;
  Bytes body;
  Bytes whole;  // With the kind and the length.
};

// Splits a chunk's bytes into records.
class RecordReader {
 public:
  explicit RecordReader(Bytes records) : records_(records), in_(records) {}

  std::optional<RawRecord> next() {
    if (in_.at_end()) return std::nullopt;
    const Bytes from = records_.last(in_.remaining());
    const uint64_t kind = in_.varint();
    if (kind > std::numeric_limits<std::underlying_type_t<RecordKind>>::max()) in_.fail();
    const Bytes body = in_.bytes();
    if (in_.failed()) return std::nullopt;
    return RawRecord{static_cast<RecordKind>(kind), body, from.first(from.size() - in_.remaining())};
  }

  bool failed() const { return in_.failed(); }

 private:
  Bytes records_;
  ByteReader in_;
};

}  // namespace strobo::format
