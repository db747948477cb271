// Work that knows its own CPU time. Windows counts that only in steps of 16 ms.
#pragma once

#include <algorithm>
#include <cstdint>

#include "platform/windows/system.h"

namespace strobo::test {

// Computes for at least so many nanoseconds, and returns how many it was. It works in short pieces, and takes one that
// lasts far longer than the quickest to have been off its core for the rest.
[[gnu::always_inline, gnu::no_instrument_function]] inline int64_t work_for(int64_t cpu_ns) {
  const auto now = [] {
    LARGE_INTEGER count{}, rate{};
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return static_cast<int64_t>(static_cast<double>(count.QuadPart) * 1e9 / static_cast<double>(rate.QuadPart));
  };
  int64_t spent = 0, quickest = 100'000;
  while (spent < cpu_ns) {
    const int64_t start = now();
    for (int step = 0; step < 50'000; ++step) asm volatile("");
    const int64_t took = now() - start;
    quickest = std::min(quickest, took);
    spent += took < 4 * quickest ? took : quickest;
  }
  return spent;
}

}  // namespace strobo::test
