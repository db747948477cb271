#include "session/shelf.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "platform/clock.h"

namespace strobo::session {
namespace {

namespace fs = std::filesystem;

// Nothing else in the folder is ever removed.
bool is_ours(std::string name) {
  std::ranges::replace_if(name, [](char letter) { return letter >= '0' && letter <= '9'; }, '0');
  return name == "00000000T000000.000Z.strobo";
}

}  // namespace

Shelf::Shelf(std::string folder, uint64_t most_bytes) : folder_(std::move(folder)), most_bytes_(most_bytes) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) throw std::runtime_error("cannot make the folder " + folder_ + ": " + error.message());
}

Shelf::~Shelf() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_one();
  if (worker_.joinable()) worker_.join();
}

std::string Shelf::path_for(uint64_t unix_time) const {
  std::error_code absent;
  for (uint64_t ms = unix_time / platform::kMillisecond;; ++ms) {
    const std::tm time = fmt::gmtime(static_cast<std::time_t>(ms / 1000));
    const fs::path path = fs::path(folder_) / fmt::format("{:%Y%m%dT%H%M%S}.{:03}Z.strobo", time, ms % 1000);
    if (!fs::exists(path, absent)) return path.string();
  }
}

void Shelf::put(std::string path, std::function<void(bool)> finish) {
  const std::scoped_lock lock(mutex_);
  jobs_.push_back({std::move(path), std::move(finish)});
  // Not before, since the command is forked from a process with one thread.
  if (!worker_.joinable()) worker_ = std::thread(&Shelf::work, this);
  changed_.notify_one();
}

void Shelf::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closing_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    const bool has_time = jobs_.size() < 2;
    lock.unlock();
    job.finish(has_time);
    make_room(job.path);
  }
}

// A quarter is left for the two files that may be growing.
void Shelf::make_room(const std::string& newest_done) const {
  std::map<fs::path, uint64_t> sizes;
  uint64_t total = 0;
  std::error_code gone;
  for (fs::directory_iterator entry(folder_, gone); entry != end(entry); entry.increment(gone)) {
    const uint64_t size = entry->file_size(gone);
    if (!gone && is_ours(entry->path().filename().string()) && entry->path() <= newest_done)
      total += sizes[entry->path()] = size;
  }
  for (const auto& [path, size] : sizes) {
    if (total <= most_bytes_ - 2 * largest_file() || path == newest_done) return;
    if (fs::remove(path, gone)) total -= size;
  }
}

}  // namespace strobo::session
