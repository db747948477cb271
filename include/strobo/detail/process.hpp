// The process and its threads. Include <strobo/strobo.hpp>, not this file.
#pragma once

#include <strobo/strobo.h>
#include <strobo/detail/basics.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace strobo {

struct Config {
  int signal = 0;
  std::optional<bool> always_annotate{};
};

inline Status configure(const Config& config) {
  strobo_config raw = {sizeof raw, config.signal, 0};
  if (config.always_annotate) raw.always_annotate = *config.always_annotate ? 1 : -1;
  return Status::of(strobo_configure, &raw);
}

inline uint64_t thread_id() { return strobo_thread_id(); }

inline Status register_thread(const std::string& name = {}) {
  return Status::of(strobo_thread_register, name.empty() ? nullptr : name.c_str());
}

}  // namespace strobo
