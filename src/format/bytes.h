// Numbers and strings as the recording stores them. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace strobo::format {

using Bytes = std::span<const uint8_t>;

constexpr size_t kMaxVarintSize = 10;

inline std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline Bytes bytes_of(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }

constexpr uint64_t zigzag(uint64_t difference) { return (difference << 1) ^ (0 - (difference >> 63)); }
constexpr uint64_t unzigzag(uint64_t code) { return (code >> 1) ^ (0 - (code & 1)); }

// Writers return the new end. The caller has made room.
inline uint8_t* put_varint(uint8_t* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<uint8_t>(value | 0x80);
  *out++ = static_cast<uint8_t>(value);
  return out;
}

inline uint8_t* put_string(uint8_t* out, std::string_view text) {
  out = put_varint(out, text.size());
  constexpr size_t kWorthACall = 64;
  if (text.size() >= kWorthACall)
    return static_cast<uint8_t*>(std::memcpy(out, text.data(), text.size())) + text.size();
  for (const char letter : text) *out++ = static_cast<uint8_t>(letter);
  return out;
}

// Reads untrusted bytes. After a bad read, `failed()` stays true and every read gives zero or nothing.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  bool failed() const { return failed_; }
  size_t remaining() const { return rest_.size(); }

  uint64_t varint() {
    uint64_t value = 0;
    for (size_t i = 0; i < rest_.size() && i < kMaxVarintSize; ++i) {
      value |= static_cast<uint64_t>(rest_[i] & 0x7f) << (7 * i);
      if (rest_[i] < 0x80) {
        rest_ = rest_.subspan(i + 1);
        return value;
      }
    }
    fail();
    return 0;
  }

  // A length, then that many bytes.
  Bytes bytes() {
    const uint64_t size = varint();
    if (size > rest_.size()) fail();
    if (failed_) return {};
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  std::string_view string() { return text_of(bytes()); }

  void fail() {
    failed_ = true;
    rest_ = {};
  }

 private:
  Bytes rest_;
  bool failed_ = false;
};

}  // namespace strobo::format
