// What the fuzzers share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "unwind/fake_process.h"
#include "unwind/module_reader.h"
#include "unwind/registers.h"
#include "unwind/stack_reader.h"

namespace strobo::unwind {

inline void require(bool holds) {
  if (!holds) std::abort();
}

// A fuzzer's input as a module's memory, read both ways, with a small stack and registers that point into it.
struct FuzzedMemory {
  static constexpr uint64_t kStack = 0x3000'0000;

  FuzzedMemory(const uint8_t* data, size_t size) : range(process.map_in_place({data, data + size})) {
    in_place.open(process, range, true);
    copied.open(process, range, false);
    process.map_words(kStack, {0, 1, kStack, kStack + 8, UINT64_MAX, uint64_t{1} << 63});
    stack.open(process, {}, kStack);
    for (unsigned number = 1; number < Registers::kCount; ++number) registers.set(number, kStack + number % 7 * 8);
  }

  FakeProcess process;
  Range range;
  ModuleReader in_place, copied;
  StackReader stack;
  Registers registers;
};

}  // namespace strobo::unwind
