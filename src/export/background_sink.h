#pragma once

#include <future>
#include <string>
#include <string_view>
#include <utility>

#include "export/export.h"

namespace strobo::exports {

// Feeds a slow sink from another thread, in order, while the next piece is being made. What it throws comes out of a
// later call. The other thread has `sending_` and the sink from the start of `sent_` until that has been waited for.
class BackgroundSink {
 public:
  explicit BackgroundSink(Sink sink) : sink_(std::move(sink)) {}

  // `while_idle` is called between pieces.
  void write(std::string_view bytes, const std::function<void()>& while_idle = [] {}) {
    constexpr size_t kPiece = 2 << 20;
    gathered_ += bytes;
    if (gathered_.size() < kPiece) return;
    if (sent_.valid()) sent_.get();
    while_idle();
    std::swap(gathered_, sending_);
    gathered_.clear();
    sent_ = std::async(std::launch::async, [this] { sink_(sending_); });
  }

  void finish() {
    if (sent_.valid()) sent_.get();
    sink_(std::exchange(gathered_, {}));
  }

 private:
  Sink sink_;
  std::string gathered_;
  std::string sending_;
  std::future<void> sent_;  // Last, so that it is waited for before the rest is destroyed.
};

}  // namespace strobo::exports
