#pragma once

#include <strobo/strobo.hpp>

#include <atomic>
#include <stdexcept>

#include "support/wait.h"

namespace strobo::test {

// The end of a requested save or of a gather.
class Completion {
 public:
  SaveRequest request(Duration before = {}, Duration after = {}) {
    const auto done = [](void* self, strobo_status code, const char* message) {
      static_cast<Completion*>(self)->finish(Status(code, message));
    };
    return {before, after, done, this};
  }

  void finish(const Status& status) {
    status_ = status;
    time_ = Clock::now();
    thread_ = thread_id();
  }

  const Status& wait() const {
    if (!wait_until([this] { return thread_ != 0; })) throw std::runtime_error("the callback never came");
    return status_;
  }

  uint64_t thread() const { return thread_; }  // Zero until then.
  Time time() const { return time_; }

 private:
  Status status_;
  Time time_;
  std::atomic<uint64_t> thread_ = 0;
};

}  // namespace strobo::test
