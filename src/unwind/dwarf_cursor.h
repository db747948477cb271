// DWARF's encodings of numbers and pointers. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/module_reader.h"

namespace strobo::unwind {

// DW_EH_PE_*: the low four bits say how a pointer is stored, the next three what it is relative to.
namespace encoding {
constexpr uint8_t kNative = 0x00, kUleb = 0x01, kU16 = 0x02, kU32 = 0x03, kU64 = 0x04;
constexpr uint8_t kSleb = 0x09, kS16 = 0x0a, kS32 = 0x0b, kS64 = 0x0c, kFormatMask = 0x0f;
constexpr uint8_t kPcRelative = 0x10, kDataRelative = 0x30;
}  // namespace encoding

// Reads untrusted tables. After a bad read, `failed()` stays true and every read gives zero.
class DwarfCursor {
 public:
  DwarfCursor(ModuleReader& reader, Range range) : reader_(reader), position_(range.start), end_(range.end) {}

  bool failed() const { return failed_; }
  bool at_end() const { return position_ >= end_; }
  uint64_t position() const { return position_; }
  Range rest() const { return {position_, end_}; }

  void fail() {
    failed_ = true;
    position_ = end_;
  }

  void move_to(uint64_t position) {
    if (!failed_) position_ = position;
  }

  // Passes over `size` bytes, and says where they are.
  Range take(uint64_t size) {
    if (position_ > end_ || size > end_ - position_) fail();
    if (failed_) return {};
    position_ += size;
    return {position_ - size, position_};
  }

  template <typename T>
  T fixed() {
    T value = 0;
    if (rest().contains(position_, sizeof value) && reader_.read(position_, value)) {
      position_ += sizeof value;
    } else {
      fail();
    }
    return value;
  }

  uint8_t byte() { return fixed<uint8_t>(); }
  uint64_t uleb() { return leb(false); }
  // Signed values are returned in two's complement, so that sums and products of any input wrap harmlessly.
  uint64_t sleb() { return leb(true); }

  uint64_t pointer(uint8_t how, uint64_t data_base = 0) {
    const uint64_t here = position_;
    const uint64_t value = number(how & encoding::kFormatMask);
    const int relative_to = how & ~encoding::kFormatMask;
    if (relative_to == encoding::kPcRelative) return here + value;
    if (relative_to == encoding::kDataRelative && data_base != 0) return data_base + value;
    if (relative_to != 0) fail();
    return value;
  }

  [[gnu::noinline]] uint64_t number(uint8_t format) {
    switch (format) {
      case encoding::kNative:
      case encoding::kU64:
      case encoding::kS64:
        return fixed<uint64_t>();
      case encoding::kUleb:
        return uleb();
      case encoding::kSleb:
        return sleb();
      case encoding::kU16:
        return fixed<uint16_t>();
      case encoding::kU32:
        return fixed<uint32_t>();
      case encoding::kS16:
        return static_cast<uint64_t>(fixed<int16_t>());
      case encoding::kS32:
        return static_cast<uint64_t>(fixed<int32_t>());
      default:
        fail();
        return 0;
    }
  }

 private:
  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint64_t part = byte();
      value |= (part & 0x7f) << shift;
      if (part >= 0x80) continue;
      if (is_signed && (part & 0x40) != 0 && shift < 57) value |= ~uint64_t{0} << (shift + 7);
      return value;
    }
    fail();
    return 0;
  }

  ModuleReader& reader_;
  uint64_t position_, end_;
  bool failed_ = false;
};

}  // namespace strobo::unwind
