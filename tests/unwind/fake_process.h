// A process made of given bytes at given addresses. Unless those are their real ones, reading in place would fault.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "unwind/address_space.h"

namespace strobo::unwind {

using Buffer = std::vector<uint8_t>;

template <typename T>
void append(Buffer& buffer, T value) {
  buffer.resize(buffer.size() + sizeof value);
  std::memcpy(&buffer[buffer.size() - sizeof value], &value, sizeof value);
}

inline void append(Buffer& buffer, const Buffer& more) { buffer.insert(buffer.end(), more.begin(), more.end()); }

class FakeProcess final : public AddressSpace {
 public:
  Range map(uint64_t address, Buffer bytes) {
    const Range range{address, address + bytes.size()};
    regions_[address] = std::move(bytes);
    return range;
  }

  // At their real address, so that they may be read in place.
  Range map_in_place(Buffer bytes) {
    const auto address = reinterpret_cast<uint64_t>(bytes.data());
    return map(address, std::move(bytes));
  }

  Range map_words(uint64_t address, const std::vector<uint64_t>& words) {
    Buffer bytes;
    for (const uint64_t word : words) append(bytes, word);
    return map(address, bytes);
  }

  size_t read(uint64_t address, void* out, size_t size) override {
    for (const auto& [start, bytes] : regions_) {
      if (address - start >= bytes.size()) continue;
      size = std::min(size, bytes.size() - (address - start));
      std::memcpy(out, &bytes[address - start], size);
      return size;
    }
    return 0;
  }

  size_t read_stack(uint64_t address, void* out, size_t size) override { return read(address, out, size); }

  bool find_module(uint64_t address, ModuleTables& found) override {
    found = module;
    return module.id != 0 && extent.contains(address);
  }

  bool still_loaded(uint32_t id) override { return id == module.id; }

  uint64_t signal_trampoline() const override { return trampoline; }

  uint64_t trampoline = 0;
  ModuleTables module;  // The only one.
  Range extent;         // All of its segments.

 private:
  std::map<uint64_t, Buffer> regions_;
};

// An .eh_frame_hdr and .eh_frame, to be mapped at `address`, that describe one function. As in a compiler's tables,
// the common instructions say that the CFA is rsp + 8 and that the return address is just below it.
inline Buffer make_tables(uint64_t address, Range function, const Buffer& instructions) {
  const Buffer cie = {18, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1};
  constexpr uint32_t kHeaderSize = 20;
  Buffer tables = {1, 0x1b, 0x03, 0x3b};
  append<uint32_t>(tables, kHeaderSize - 4);
  append<uint32_t>(tables, 1);
  append<uint32_t>(tables, function.start - address);
  append<uint32_t>(tables, kHeaderSize + cie.size());
  append(tables, cie);
  append<uint32_t>(tables, 13 + instructions.size());
  append<uint32_t>(tables, cie.size() + 4);
  append<uint32_t>(tables, function.start - (address + tables.size()));
  append<uint32_t>(tables, function.end - function.start);
  tables.push_back(0);
  append(tables, instructions);
  return tables;
}

}  // namespace strobo::unwind
