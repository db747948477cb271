// From a thread's stack of scopes (include/strobo/inline.h) to what its samples say. SIGNAL-SAFE.
#pragma once

#include <strobo/strobo.h>

#include <array>
#include <cstdint>
#include <optional>

#include "format/annotations.h"
#include "format/sample.h"
#include "platform/threads.h"
#include "recorder/output.h"
#include "unwind/walker.h"

namespace strobo::recorder {

// The kinds of entry that only the library's functions make.
// An event's first word is when it was queued.
constexpr uint64_t kEventEntry = 3;
// A span's kind is this plus its MarkerRole. Its words are its start, its id and when it was posted; the upper half of
// its shape is the key of the thread that posted it.
constexpr uint64_t kSpanEntry = 16;

struct ScopeEntry {
  uint8_t kind;
  uint32_t poster;
  std::array<uint64_t, 3> words;
  std::array<std::string_view, 3> texts;
  uint32_t next;  // The offset of the one after it.

  bool is_span() const { return kind >= kSpanEntry; }
  format::MarkerRole role() const { return static_cast<format::MarkerRole>(kind - kSpanEntry); }
};

// `offset` is below STROBO_SCOPE_BYTES, and a multiple of 8. Whatever is there, the result stays within the stack.
ScopeEntry entry_at(const strobo_scope_stack& stack, uint32_t offset);

// Room for the records of a full stack: none is longer than its entry.
using ScopeBuffer = std::array<uint8_t, sizeof(strobo_scope_stack::entries) + 256>;

// The native frames among which labels take their places.
struct NativeStack {
  const unwind::Walker* walker = nullptr;
  size_t depth = 0;
  platform::StackBounds bounds;    // Empty if unknown.
  const uint32_t* ends = nullptr;  // As in WovenStack.
};

struct Scopes {
  format::Bytes records;
  strobo_state state = STROBO_STATE_NONE;
  std::optional<int64_t> event_since;  // Of the innermost.
};

// For the thread's own handler, or for another thread, which must then see that this one has not run meanwhile.
Scopes read_scopes(const strobo_scope_stack& stack, const NativeStack& native, ScopeBuffer& buffer);

constexpr bool takes_everything(Features features) {
  constexpr Features kWanted =
      feature_bit(STROBO_FEATURE_STACKS) | feature_bit(STROBO_FEATURE_SCRIPT) | feature_bit(STROBO_FEATURE_TASKS);
  return (features & (kWanted | feature_bit(STROBO_FEATURE_PRIVACY))) == kWanted;
}

// The sample as a sink with these features takes it.
format::Sample reduced(format::Sample sample, Features features, ScopeBuffer* buffer);

}  // namespace strobo::recorder
