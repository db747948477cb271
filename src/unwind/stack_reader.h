// Checked access to the walked thread's stack. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "unwind/address_space.h"

namespace strobo::unwind {

// Reads in place. Another function's frame may be poisoned, or being written by a thread that it was lent to.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] inline uint64_t load_word(uint64_t address) {
  uint64_t word = 0;
  std::memcpy(&word, reinterpret_cast<const void*>(address), sizeof word);
  return word;
}

// Reads words in place where that cannot fault, else through a window of one page.
class StackReader {
 public:
  // Forgets what an earlier walk read.
  void open(AddressSpace& space, Range mapped, uint64_t sp) {
    space_ = &space;
    mapped_ = mapped;
    sp_ = sp;
    window_range_ = {};
  }

  Range mapped() const { return mapped_; }

  bool read(uint64_t address, uint64_t& value) {
    if (mapped_.contains(address, sizeof value)) [[likely]] {
      value = load_word(address);
      return true;
    }
    if (!window_range_.contains(address, sizeof value) && !move_window(address)) return false;
    std::memcpy(&value, &window_[address - window_range_.start], sizeof value);
    return true;
  }

  bool read_return_address(uint64_t address, uint64_t& value) {
    if (!read(address, value)) return false;
    value &= processor::address_mask();
    return true;
  }

 private:
  static constexpr uint64_t kPageSize = 4096;

  // Whole pages serve reads in both directions, but what lies below the stack pointer is seldom wanted.
  [[gnu::noinline]] bool move_window(uint64_t address) {
    const uint64_t page = address - address % kPageSize;
    const uint64_t start = std::clamp(sp_, page, address);
    const size_t size = address % kPageSize > kPageSize - 8 ? window_.size() : kPageSize;
    window_range_ = {start, start + space_->read_stack(start, window_.data(), size - (start - page))};
    return window_range_.contains(address, 8);
  }

  std::array<uint8_t, kPageSize + 8> window_;  // With room for a word that straddles two pages.
  Range mapped_;
  AddressSpace* space_ = nullptr;
  uint64_t sp_ = 0;
  Range window_range_;
};

}  // namespace strobo::unwind
