// Puts a runtime's frames among the native ones of a walk. SIGNAL-SAFE.
//
// Generated code is named here, while the thread is in it, so nothing that later happens to its address matters.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "recorder/fiber.h"
#include "unwind/walker.h"

namespace strobo::recorder {

struct WovenStack {
  std::span<const uint64_t> frames;
  size_t unchanged = 0;            // As in unwind::Walk.
  const uint32_t* ends = nullptr;  // For each native frame, how many frames end with it. Null if none were added.
};

// One for each walker. Zeroed memory is a fresh one; it maps its own memory when first needed, and keeps it.
class Weaver {
 public:
  // `walk` may lack some of the walker's innermost frames. `fiber` may be null. The result holds until the next call.
  WovenStack weave(const unwind::Walk& walk, const unwind::Walker& walker, const strobo_fiber* fiber,
                   bool on_own_thread, size_t max_frames);

  // The same in three steps, for a thread that is suspended during the second. `walk` may then be short or empty.
  struct Scripts {
    struct Source {
      std::span<const strobo_script_frame> frames;  // Innermost first.
      bool lacks_outer;                             // The outermost that it has gives its place to the mark for that.
    };
    std::array<Source, 8> sources{};
    size_t count = 0;
  };
  bool reserve(size_t max_frames);
  Scripts ask_ahead(const unwind::Walk& walk, const unwind::Walker& walker, const strobo_fiber& fiber,
                    size_t max_frames);
  WovenStack weave_with(const Scripts& scripts, const unwind::Walk& walk, const unwind::Walker& walker,
                        size_t max_frames);

 private:
  WovenStack as_it_is(const unwind::Walk& walk);

  class Pass;

  void* memory_ = nullptr;
  size_t size_ = 0;  // Of the last result; 0 if that was the walk itself.
};

// For a runtime's callback.
strobo_view view_of_thread(bool on_own_thread);

}  // namespace strobo::recorder
