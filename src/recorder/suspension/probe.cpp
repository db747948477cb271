#include "recorder/suspension/probe.h"

#include "platform/clock.h"

namespace strobo::recorder {

void Probe::close() {
  thread_.close();
  snapshot_.release();
}

std::optional<Probe::Stack> Probe::take(const std::atomic<bool>& stop) {
  constexpr int kMostTries = 8;
  for (int tries = 0; !stop.load() && thread_lives(); ++tries) {
    if (tries == kMostTries) return Stack{};
    if (tries != 0) platform::Doorbell().wait(0, platform::now() + 100 * platform::kMicrosecond);
    if (!snapshot_.take(thread_, {})) continue;
    const auto [walk, is_spoiled, has_passing_code] = snapshot_.walk(*slot_.walker);
    if (!is_spoiled && !(has_passing_code && snapshot_.has_code_gone())) return Stack::of(walk);
  }
  return std::nullopt;
}

}  // namespace strobo::recorder
