#include "annotated.h"

#include <strobo/strobo.hpp>

#include <array>

#define LOOP(name, annotation)                                                                       \
  extern "C" [[gnu::noipa]] void loop_##name(size_t count, [[maybe_unused]] std::string_view text) { \
    for (size_t index = 0; index < count; ++index) {                                                 \
      annotation;                                                                                    \
      asm volatile("" ::: "memory");                                                                 \
    }                                                                                                \
  }

LOOP(empty, (void)0)
LOOP(label, STROBO_LABEL("layout", "graphics"))
LOOP(label_with_text, STROBO_LABEL("load", "network", text))  // NOLINT(bugprone-sizeof-container): when compiled out.
LOOP(tag, const strobo::Tag tag("tenant", text))
LOOP(state, STROBO_STATE(STROBO_STATE_GC))
LOOP(marker, STROBO_MARK("vsync"))
LOOP(marker_with_fields, STROBO_MARK_WITH("fetch", {.fields = {{"url", text}, {"status", index}}}))
LOOP(counter, STROBO_COUNTER("queue length", index))
LOOP(span, STROBO_SPAN("request"))

std::span<const Loop> annotated_loops() {
  static constexpr std::array<Loop, 9> kLoops = {{{"empty", loop_empty},
                                                  {"label", loop_label},
                                                  {"label_with_text", loop_label_with_text},
                                                  {"tag", loop_tag},
                                                  {"state", loop_state},
                                                  {"marker", loop_marker},
                                                  {"marker_with_fields", loop_marker_with_fields},
                                                  {"counter", loop_counter},
                                                  {"span", loop_span}}};
  return kLoops;
}
