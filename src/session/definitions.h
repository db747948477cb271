// The records without which samples mean nothing: processes, threads, modules. Each segment of the file repeats those
// that are still in use, so that it can stand alone when a ring drops the earlier ones, or they are damaged.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "format/codec.h"
#include "platform/clock.h"

namespace strobo::session {

class Definitions {
 public:
  // Longer than a sample can wait in the pool after the end of what it refers to.
  static constexpr int64_t kAfterlife = 3 * platform::kSecond;

  using IsAlive = std::function<bool(uint32_t pid)>;

  // For every record that is not a sample.
  void observe(uint32_t process, const format::RawRecord& record, int64_t now);

  // Forgets what has ended, including processes that went without a word.
  void expire(int64_t now, const IsAlive& is_alive);

  void repeat(const std::function<void(uint32_t process, format::Bytes records)>& write) const;

  // For one that has observed what `other` repeats: things still expire when they would have there.
  void keep_ages_of(const Definitions& other);

  bool knows(uint32_t process) const { return processes_.contains(process); }
  bool any_process_lives(const IsAlive& is_alive) const;
  size_t processes() const { return living_.size(); }
  size_t threads() const;
  std::vector<uint32_t> pids() const;  // Of the living, in order.

 private:
  struct Definition {
    uint64_t version = 0;  // The time by which the latest record wins.
    std::vector<uint8_t> record, end_record;
    std::optional<int64_t> ended_at;
  };
  using Key = std::pair<format::RecordKind, uint32_t>;

  struct Process {
    std::optional<uint32_t> pid;
    int64_t heard_at = 0;
    std::map<Key, Definition> definitions;
  };

  void check_in(uint32_t process, uint32_t pid);

  std::map<uint32_t, Process> processes_;
  std::map<uint32_t, uint32_t> living_;  // By pid: the latest image, unless that has ended.
};

}  // namespace strobo::session
