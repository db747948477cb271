#include "serve/capture.h"

namespace strobo::serve {

Capture::Capture(std::unique_ptr<remote::Follower> follower, Keeper& keeper, int64_t patience)
    : keeper_(keeper),
      patience_(patience),
      state_{.end = static_cast<uint64_t>(follower->reached())},
      thread_(&Capture::run, this, std::move(follower)) {}

void Capture::stop() {
  is_stopping_.store(true);
  std::call_once(joined_, [&] { thread_.join(); });
}

bool Capture::has_ended() {
  const std::scoped_lock lock(mutex_);
  return !state_.is_running;
}

Capture::State Capture::look(const std::function<void(const State&)>& read) {
  const std::scoped_lock lock(mutex_);
  looked_at_ = platform::now();
  read(state_);
  return state_;
}

void Capture::run(std::unique_ptr<remote::Follower> follower) {
  const auto take = [&](uint32_t process, format::Bytes records) {
    const std::scoped_lock lock(mutex_);
    keeper_.add(process, records);
  };
  std::string why;
  uint64_t end = 0;
  try {
    while (why.empty() && !is_stopping_.load()) {
      follower->follow(platform::now() + 100 * platform::kMillisecond, take);
      const std::scoped_lock lock(mutex_);
      state_.end = follower->reached();
      state_.files = follower->files();
      why = keeper_.tend(*follower);
      if (follower->is_over()) why = "The program has ended, or has stopped listening.";
      if (platform::now() > looked_at_ + patience_) why = "It stopped by itself, since nobody was looking at it.";
    }
    end = follower->finish(take);
  } catch (const std::exception& error) {
    why = std::string("It failed: ") + error.what();
  }
  const std::scoped_lock lock(mutex_);
  state_ = {false, std::max(end, state_.end), why, follower->files()};
}

}  // namespace strobo::serve
