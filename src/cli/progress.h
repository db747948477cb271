#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>

namespace strobo::cli {

// Says what slow work is doing; quick work shows nothing. A terminal gets one line that is redrawn and then erased.
// A log gets at most one line for each wait of `patience`.
class Progress {
 public:
  Progress(std::FILE* stream, std::chrono::milliseconds patience);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void set(const std::string& activity);

  // A line that stays.
  void note(const std::string& sentence);

 private:
  void run(std::chrono::milliseconds patience);
  void erase();

  std::FILE* stream_;
  // The work blocks in libraries, so a thread of its own does the drawing. The mutex guards the next three and the
  // stream.
  std::mutex mutex_;
  std::string activity_;
  bool is_drawn_ = false;
  bool is_done_ = false;
  std::condition_variable done_;
  std::thread thread_;
};

}  // namespace strobo::cli
