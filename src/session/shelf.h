// The folder of a recording that rotates: its files' names, and the cap on what they take together.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace strobo::session {

class Shelf {
 public:
  // It makes the folder, or throws std::runtime_error.
  Shelf(std::string folder, uint64_t most_bytes);
  ~Shelf();  // Waits for the files that have been put.

  // A file that has grown to this should end early.
  uint64_t largest_file() const { return most_bytes_ / 8; }

  // A new one, for the recording that begins then.
  std::string path_for(uint64_t unix_time) const;

  // Calls `finish` on another thread, since naming is slow, and then makes room. If that thread has fallen behind, it
  // passes false, and `finish` should hurry.
  void put(std::string path, std::function<void(bool has_time)> finish);

 private:
  struct Job {
    std::string path;
    std::function<void(bool)> finish;
  };

  void work();
  void make_room(const std::string& newest_done) const;

  std::string folder_;
  uint64_t most_bytes_;

  std::mutex mutex_;  // For the next three.
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  bool is_closing_ = false;
  std::thread worker_;
};

}  // namespace strobo::session
