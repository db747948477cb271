// What the programs here share.
#pragma once

#include <strobo/runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#define UNTRACED __attribute__((no_instrument_function))
#define KEPT extern "C" __attribute__((noinline))

#include "system.h"

inline strobo_error error;

UNTRACED inline void check(strobo_status status) {
  if (status == STROBO_OK) return;
  std::printf("%s\n", error.message);
  std::exit(3);
}

UNTRACED inline strobo_profiler* make_profiler(const char* features, uint64_t ring_bytes = 16 << 20,
                                               int64_t interval_ns = 1'000'000) {
  strobo_profiler_options options = STROBO_PROFILER_DEFAULTS;
  options.features = features;
  options.ring_bytes = ring_bytes;
  options.interval_ns = interval_ns;
  strobo_profiler* profiler = nullptr;
  check(strobo_profiler_create(&options, &profiler, &error));
  return profiler;
}

UNTRACED inline strobo_profiler* started(strobo_profiler* profiler) {
  check(strobo_profiler_start(profiler, &error));
  return profiler;
}

UNTRACED inline void stop_and_save(strobo_profiler* profiler, const char* path = "saved.strobo") {
  check(strobo_profiler_stop(profiler, &error));
  check(strobo_profiler_save(profiler, path, 0, &error));
  strobo_profiler_destroy(profiler);
}
