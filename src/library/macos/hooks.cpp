// Strobo hooks no calls on macOS, so the features that need that only say so.
#include "library/hooks.h"

#include "recorder/instance.h"

namespace strobo::library {

void install_hooks(size_t sink) {
  const recorder::Output& output = recorder::core->output;
  if (output[sink].has(STROBO_FEATURE_ALLOCATIONS)) {
    output.notice(recorder::sink_bit(sink),
                  "Strobo cannot see `malloc` on macOS, so only the allocations that a runtime reports were recorded.");
  }
  if (output[sink].has(STROBO_FEATURE_FILE_IO) || output[sink].has(STROBO_FEATURE_MAIN_THREAD_IO)) {
    output.notice(recorder::sink_bit(sink), "The use of files was not recorded: Strobo cannot see it on macOS.");
  }
}

}  // namespace strobo::library
