#include "cli/progress.h"

#include <fmt/core.h>

#include <system_error>
#include <utility>

#include "cli/terminal.h"
#include "cli/text.h"

namespace strobo::cli {

using std::chrono::steady_clock;

Progress::Progress(std::FILE* stream, std::chrono::milliseconds patience) : stream_(stream) {
  try {
    thread_ = std::thread([this, patience] { run(patience); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): at a limit on threads, work on in silence.
  }
}

Progress::~Progress() {
  {
    const std::lock_guard lock(mutex_);
    is_done_ = true;
    erase();
  }
  done_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Progress::set(const std::string& activity) {
  const std::lock_guard lock(mutex_);
  activity_ = printable(activity);
}

void Progress::note(const std::string& sentence) {
  const std::lock_guard lock(mutex_);
  erase();
  say(sentence, stream_);
}

void Progress::erase() {
  if (std::exchange(is_drawn_, false)) write_to(stream_, "\r\x1b[K");
}

void Progress::run(std::chrono::milliseconds patience) {
  constexpr std::chrono::milliseconds kRedrawTime{200};
  const bool redraws = can_redraw(stream_);
  const steady_clock::time_point start = steady_clock::now();
  std::string logged;
  std::unique_lock lock(mutex_);
  for (auto pause = patience; !done_.wait_for(lock, pause, [&] { return is_done_; });) {
    if (redraws) {
      const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(steady_clock::now() - start).count();
      const std::string line =
          shortened(fmt::format("strobo: {}... {} s", activity_, seconds), Style::of(stream_).width - 1);
      write_to(stream_, "\r" + line + "\x1b[K");
      is_drawn_ = true;
      pause = kRedrawTime;
    } else if (logged != activity_) {
      say((logged = activity_) + "...", stream_);
    }
    std::fflush(stream_);
  }
}

}  // namespace strobo::cli
