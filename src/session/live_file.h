// The recording's file while it grows. It is whole after every append, so it outlasts a recorder that is killed.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "platform/private_file.h"

namespace strobo::session {

// Every failure throws std::runtime_error, and leaves what was written before.
class LiveFile {
 public:
  // What is at `path` stays there until publish(). With `ring_size`, the oldest segments go to keep the file that
  // small.
  LiveFile(const std::string& path, std::optional<uint64_t> ring_size);

  // What is appended next begins a segment, and holds every sample from `time` on.
  void start_segment(int64_t time);
  void append(std::string_view blocks);

  // Gives the file its name. An earlier recording moves aside.
  void publish();

  // Returns where the earlier recording is, if there was one and it is kept.
  std::optional<std::string> close(bool keep_earlier);

  bool is_published() const { return is_published_; }
  bool is_stream() const { return is_stream_; }
  uint64_t size() const { return file_ ? file_->size() : closed_size_; }
  uint64_t segment_size() const { return segments_.empty() ? 0 : size() - segments_.back().offset; }

 private:
  struct Segment {
    uint64_t offset;
    int64_t time;
  };

  void drop_oldest(uint64_t room_needed);
  void replace_with(platform::PrivateFile file);

  bool is_stream_;
  std::string path_;
  std::optional<uint64_t> ring_size_;
  std::optional<platform::PrivateFile> file_;  // Until it is closed: on Windows nobody could add the names before.
  uint64_t closed_size_ = 0;
  bool is_published_ = false;
  std::optional<std::string> earlier_;
  std::deque<Segment> segments_;
};

}  // namespace strobo::session
