// Control from outside the process. Include <strobo/strobo.hpp>, not this file.
#pragma once

#include <strobo/strobo.h>
#include <strobo/detail/profiler.hpp>

#include <optional>
#include <string>

namespace strobo {

struct ControlOptions {
  std::string folder{};
  std::optional<ProfilerOptions> recorder{};
  bool this_process_only = false;
};

inline Status control_listen(const ControlOptions& options = {}) {
  const auto listen = [&](const strobo_profiler_options* recorder) {
    const strobo_control_options raw = {sizeof raw, options.folder.empty() ? nullptr : options.folder.c_str(), recorder,
                                        options.this_process_only ? 1 : 0};
    return Status::of(strobo_control_listen, &raw);
  };
  return options.recorder ? detail::with_raw(*options.recorder, listen) : listen(nullptr);
}

inline void control_close() { strobo_control_close(); }

}  // namespace strobo
