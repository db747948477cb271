// A stream that runs between requests, on a thread of its own. It ends by itself once nobody looks at it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "remote/follower.h"

namespace strobo::serve {

class Capture {
 public:
  // Both run with the lock held.
  struct Keeper {
    virtual ~Keeper() = default;
    virtual void add(uint32_t process, format::Bytes records) = 0;
    // Several times a second. It returns why the capture must end, or nothing.
    virtual std::string tend(const remote::Follower& follower) = 0;
  };

  struct State {
    bool is_running = true;
    uint64_t end = 0;  // Of what the keeper has so far.
    std::string why_ended;
    remote::HeldFiles files;
  };

  // `keeper` must outlive this.
  Capture(std::unique_ptr<remote::Follower> follower, Keeper& keeper, int64_t patience);
  ~Capture() { stop(); }

  // Returns when the keeper has everything.
  void stop();

  bool has_ended();

  // Calls `read` with the lock held, so that it may use the keeper.
  State look(const std::function<void(const State&)>& read = [](const State& /*state*/) {});

 private:
  void run(std::unique_ptr<remote::Follower> follower);

  Keeper& keeper_;
  int64_t patience_;
  std::atomic<bool> is_stopping_{false};
  std::once_flag joined_;
  std::mutex mutex_;  // For the keeper and the next two.
  State state_;
  int64_t looked_at_ = platform::now();
  std::thread thread_;
};

}  // namespace strobo::serve
