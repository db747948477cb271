// Every C++ annotation. It is only compiled, with and without STROBO_DISABLE.
#include <strobo/strobo.hpp>

void annotate(const std::string& text) {
  const strobo::Label label("label", "category", text);
  const strobo::Tag tag("key", text);
  const strobo::State state(STROBO_STATE_GC);
  const strobo::Event event;
  const strobo::Span frame(strobo::FrameNumber{1});
  const strobo::Span run("task", strobo::Task::post("task"));
  strobo::Span span("span");
  const strobo::Backtrace backtrace = strobo::Backtrace::take();
  strobo::mark("marker");
  strobo::mark("marker", {.fields = {{"text", text}}, .backtrace = &backtrace});
  STROBO_MARK_WITH("marker", {.fields = {{"text", text}, {"size", text.size()}}});
  strobo::counter("counter", 1);
  span.finish({.with_stack = true});
  STROBO_LABEL("label", "category", text);
}
