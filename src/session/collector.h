// Takes chunks as they come out of the pool, and writes them to the file as compressed segments.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profile/recording_writer.h"
#include "session/definitions.h"
#include "session/live_file.h"

namespace strobo::session {

struct Totals {
  uint64_t records = 0;
  uint64_t samples = 0;  // Of running threads, with a stack.
  int64_t cpu_ns = 0;
  bool has_threads = false;
  bool has_calls = false;
  std::set<uint32_t> pids;
};

// What cannot be written throws std::runtime_error.
class Collector {
 public:
  Collector(LiveFile& file, std::optional<uint64_t> ring_size, Definitions::IsAlive is_alive);

  void add(uint32_t process, format::Bytes records, int64_t now);

  // A record of the whole recording.
  template <typename Record>
  void add(const Record& record, int64_t now) {
    std::vector<uint8_t> bytes;
    profile::append_record(bytes, record);
    add(format::kNoProcess, bytes, now);
  }

  // Puts all that has been added in the file. Call it only between one pass over the pool and the next.
  void flush(int64_t now);

  // For the next file of a recording that rotates, which must stand alone.
  void take_over_from(const Collector& earlier, int64_t now);
  bool is_half_full() const;

  void hold(const std::string& path) { held_files_.push_back(path); }

  const Totals& totals() const { return totals_; }
  const Definitions& definitions() const { return definitions_; }

  // Paths to the modules' files as they were while the program ran.
  const std::vector<std::string>& held_files() const { return held_files_; }

 private:
  void start_segment(int64_t now);
  void hold(const format::Module& module);

  LiveFile& file_;
  bool is_ring_;
  uint64_t segment_target_;
  Definitions::IsAlive is_alive_;
  profile::BlockEncoder encoder_;
  uint64_t repeated_size_ = 0;
  int64_t expired_at_ = 0;
  Definitions definitions_;
  std::set<std::string> notices_;
  std::set<std::string> modules_seen_;
  std::vector<std::string> held_files_;
  std::vector<uint64_t> frames_;
  Totals totals_;
};

}  // namespace strobo::session
