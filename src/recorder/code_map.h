// The generated code that runtimes have reported, by address. It outlasts `fork`. SIGNAL-SAFE.
#pragma once

#include <strobo/runtime.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <span>

#include "unwind/address_space.h"

namespace strobo::recorder {

struct Code {
  static constexpr size_t kLevels = 12;

  std::array<std::atomic<Code*>, kLevels> next{};
  unwind::ReportedCode unwinding;
  strobo_function function = 0;
  std::span<const strobo_code_position> positions;
  decltype(strobo_code::unwind) unwind = nullptr;
  void* context = nullptr;
  Code* next_retired = nullptr;

  // The function at an address, then those inlined into it. Empty before the first position.
  std::span<const strobo_code_position> positions_at(uint64_t address) const {
    const auto end =
        std::ranges::upper_bound(positions, address - unwinding.range.start, {}, &strobo_code_position::offset);
    auto first = end;
    while (first != positions.begin()) {
      if ((--first)->depth == 0) break;
    }
    return {first, end};
  }
};

// A skip list. One thread at a time changes it, and any may search it while counted in `runtime_readers`. An entry is
// whole before it is linked, never changes, and keeps its own links when it is unlinked.
class CodeMap {
 public:
  bool is_empty() const { return head_.next[0].load() == nullptr; }

  const Code* find(uint64_t address) {
    const Code* code = first_ending_after(address);
    return code != nullptr && code->unwinding.range.contains(address) ? code : nullptr;
  }

  Code* first_ending_after(uint64_t address) {
    Code *before = &head_, *next = nullptr;
    for (size_t level = Code::kLevels; level-- > 0;) next = advance(before, level, address);
    return next;
  }

  // It overlaps no other.
  void link(Code& code) {
    const Path path = path_to(code);
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    const size_t levels = std::min<size_t>(std::countl_zero(random_) / 2 + 1, Code::kLevels);
    for (size_t level = 0; level < levels; ++level) code.next[level].store(path[level]->next[level].load());
    for (size_t level = 0; level < levels; ++level) path[level]->next[level].store(&code);
  }

  uint64_t removals() const { return removals_.load(); }

  void unlink(Code& code) {
    removals_.fetch_add(1);
    const Path path = path_to(code);
    for (size_t level = Code::kLevels; level-- > 0;) {
      if (path[level]->next[level].load() == &code) path[level]->next[level].store(code.next[level].load());
    }
  }

 private:
  using Path = std::array<Code*, Code::kLevels>;

  static Code* advance(Code*& before, size_t level, uint64_t address) {
    for (;;) {
      Code* next = before->next[level].load();
      if (next == nullptr || next->unwinding.range.end > address) return next;
      before = next;
    }
  }

  Path path_to(const Code& code) {
    Path path{};
    Code* before = &head_;
    for (size_t level = Code::kLevels; level-- > 0; path[level] = before) {
      advance(before, level, code.unwinding.range.start);
    }
    return path;
  }

  Code head_;
  uint64_t random_ = 0;
  std::atomic<uint64_t> removals_{0};
};

inline constinit CodeMap code_map;

}  // namespace strobo::recorder
