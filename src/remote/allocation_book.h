// All the allocations of a stream that may run for months, in room that grows only with distinct stacks and live
// objects.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "format/runtimes.h"

namespace strobo::remote {

class AllocationBook {
 public:
  explicit AllocationBook(const format::Session& session);

  void add(uint32_t process, format::Bytes records);

  // A process that has ended holds nothing any more.
  void settle(const std::function<bool(uint32_t process)>& is_alive);

  // The bytes of a file, in which an allocation has neither its true thread nor its true time.
  std::string recording(uint64_t end) const;

  uint64_t size() const { return size_; }  // Roughly.

 private:
  struct Total {
    uint64_t time = 0;  // Of its first, when its modules were there.
    std::string stack;  // With that time.
    uint64_t released_bytes = 0;
  };
  using Totals = std::map<std::string, Total>;  // By stack.
  struct Live {
    Totals::iterator stack;
    uint64_t bytes;
  };
  struct Process {
    std::vector<uint8_t> definitions;
    Totals totals;
    std::map<uint64_t, Live> live;
    std::map<uint64_t, uint64_t> early_releases;  // Another thread's chunk may come first. Their times, by id.
  };

  void add(Process& process, const format::Allocation& allocation);
  void add(Process& process, const format::Release& release);

  std::map<uint32_t, Process> processes_;
  std::vector<uint64_t> frames_;
  uint64_t size_ = 0;
};

}  // namespace strobo::remote
