// A recording that grows in memory, and can be read at any time.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "profile/recording_writer.h"
#include "session/definitions.h"

namespace strobo::remote {

class Tape {
 public:
  // With a window, it keeps only about so much time, and less if that would be slow to read.
  explicit Tape(const format::Session& session, std::optional<int64_t> window_ns = std::nullopt);

  void add(uint32_t process, format::Bytes records);

  // Call it at least every second or so, if there is a window.
  void let_go(int64_t now, const session::Definitions::IsAlive& is_alive);

  // The bytes of a file.
  std::string recording(uint64_t end);

  uint64_t size() const { return size_; }  // Of the records that it has.

 private:
  struct Segment {
    int64_t time = 0;
    uint64_t size = 0;
    std::string blocks;
  };

  std::optional<int64_t> window_ns_;
  profile::BlockEncoder encoder_;
  session::Definitions definitions_;
  std::vector<uint8_t> notices_;
  std::deque<Segment> segments_{1};
  int64_t horizon_ = 0;
  uint64_t size_ = 0;
};

}  // namespace strobo::remote
