// Tests wait for progress, never for a duration.
#pragma once

#include <chrono>
#include <thread>

namespace strobo::test {

// Only something broken takes this long, however busy the machine is.
constexpr std::chrono::seconds kDeadline{120};

// Returns false if the condition never came true.
template <typename Condition>
[[nodiscard]] bool wait_until(Condition condition, std::chrono::milliseconds deadline = kDeadline) {
  const auto end = std::chrono::steady_clock::now() + deadline;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace strobo::test
