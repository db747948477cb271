#include "library/hooks.h"

#include "library/tracer.h"
#include "recorder/activity.h"
#include "recorder/instance.h"

namespace strobo::library {

void install_hooks(size_t index) {
  static constinit std::atomic<bool> is_attached{false};
  const recorder::Output& output = recorder::core->output;
  const recorder::Sink& sink = output[index];
  const bool wants_heap = sink.has(STROBO_FEATURE_ALLOCATIONS);
  const bool wants_files = sink.has(STROBO_FEATURE_FILE_IO) || sink.has(STROBO_FEATURE_MAIN_THREAD_IO);
  if ((wants_heap || wants_files) && !is_attached.exchange(true)) recorder::activity.attach(&hook_activity);
  if (sink.mode.load() == format::Mode::kTrace) hook_instrumented_functions();
  if (wants_heap && hook_heap_calls()) {
    output.notice(
        recorder::sink_bit(index),
        "Allocations are missing: the allocator is linked into the program, or the system refused Strobo's hooks.");
  }
  if (wants_files && hook_file_calls()) {
    output.notice(
        recorder::sink_bit(index),
        "Some use of files is missing: the program has its own `open`, or the system refused Strobo's hooks.");
  }
}

}  // namespace strobo::library
