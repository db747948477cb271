// Checked access to a module's tables or code. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "unwind/address_space.h"

namespace strobo::unwind {

using Bytes = std::span<const uint8_t>;

// Reads one range of memory: in place where that cannot fault, else through a small window.
class ModuleReader {
 public:
  static constexpr size_t kMaxView = 64;

  void open(AddressSpace& space, Range range, bool in_place) {
    space_ = &space;
    range_ = range.end > range.start ? range : Range{};
    in_place_ = in_place;
    start_ = range_.start;
    size_ = in_place ? range_.end - range_.start : 0;
    data_ = reinterpret_cast<const uint8_t*>(range_.start);
  }

  Range range() const { return range_; }

  // The `size` (at most kMaxView) bytes at `address`, or as many as can be read. They hold until the next call.
  Bytes view(uint64_t address, size_t size) {
    const uint64_t offset = address - start_;
    if (offset < size_ && size <= size_ - offset) return {data_ + offset, size};
    return view_slowly(address, size);
  }

  template <typename T>
  bool read(uint64_t address, T& value) {
    const Bytes bytes = view(address, sizeof value);
    if (bytes.size() != sizeof value) return false;
    std::memcpy(&value, bytes.data(), sizeof value);
    return true;
  }

 private:
  [[gnu::noinline]] Bytes view_slowly(uint64_t address, size_t size) {
    if (!range_.contains(address)) return {};
    if (!in_place_) {
      // Callers also look a little way back. That is free within a page, which is readable as a whole or not at all.
      start_ = address - std::min({address % kPageSize, address - range_.start, kLookBack});
      size_ = space_->read(start_, window_.data(), std::min<uint64_t>(window_.size(), range_.end - start_));
      data_ = window_.data();
    }
    const uint64_t offset = address - start_;
    if (offset >= size_) return {};
    return {data_ + offset, std::min<uint64_t>(size, size_ - offset)};
  }

  static constexpr uint64_t kPageSize = 4096, kLookBack = 256;

  AddressSpace* space_ = nullptr;
  Range range_;
  bool in_place_ = false;
  uint64_t start_ = 0, size_ = 0;  // What `data_` holds.
  const uint8_t* data_ = nullptr;
  std::array<uint8_t, 1024> window_;
};

}  // namespace strobo::unwind
