// The marker for one use of a file, which each system's hooks make.
#pragma once

#include <array>
#include <string_view>

#include "library/hooks.h"
#include "library/markers.h"
#include "recorder/instance.h"

namespace strobo::library {

inline bool is_watching_files() {
  return hooks_serve(recorder::feature_bit(STROBO_FEATURE_FILE_IO) |
                     recorder::feature_bit(STROBO_FEATURE_MAIN_THREAD_IO));
}

inline recorder::SinkMask sinks_of_file_use(recorder::Annotations& annotations) {
  const recorder::Output& output = recorder::core->output;
  const recorder::SinkMask selecting = sinks_of(annotations);
  return output.having(selecting, STROBO_FEATURE_FILE_IO) |
         output.having(annotations.thread->life.is_main ? selecting : 0, STROBO_FEATURE_MAIN_THREAD_IO);
}

struct FileUse {
  const char* marker;
  strobo_field outcome{};  // Its bytes or its error, if it has a name.
  int64_t start = 0, end = 0;
};

// An empty path is that of no file.
inline void mark_file_use(recorder::Annotations& annotations, recorder::SinkMask sinks, std::string_view path,
                          const FileUse& use, CallSite site) {
  if (path.empty()) return;
  const strobo_text text{path.data(), path.size()};  // NOLINT(bugprone-suspicious-stringview-data-usage): sized.
  const std::array fields{strobo_field{strobo_text_of("path"), STROBO_FIELD_TEXT, 0, 0, text}, use.outcome};
  mark_with_details(annotations.scopes(), sinks, strobo_text_of(use.marker),
                    {sizeof(strobo_marker_details), strobo_text_of("io"), fields.data(),
                     use.outcome.name.size != 0 ? 2U : 1U, use.start, use.end, 1},
                    site);
}

}  // namespace strobo::library
