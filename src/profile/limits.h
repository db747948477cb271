// What a reader refuses, so that a small hostile file cannot cost much time or memory. docs/format.md lists these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace strobo::profile {

constexpr uint64_t kMaxFileSize = uint64_t{2} << 30;
constexpr uint64_t kFreeExpansion = 64 << 20;  // Bytes that any file may decompress to,
constexpr uint64_t kMaxExpansion = 200;        // and so many more for each of its own.
constexpr int kMaxWindowLog = 23;
constexpr uint64_t kMaxRecords = 500'000'000;
constexpr uint64_t kMaxTracedEvents = 250'000'000;
constexpr uint64_t kMaxDefinitionBytes = 384 << 20;  // Everything but samples, stacks, markers and counters.
constexpr uint64_t kMaxMarkerBytes = 1 << 30;
constexpr size_t kMaxScopes = 2048;  // Of one sample.
constexpr size_t kMaxFields = 1024;  // Of one marker.
constexpr size_t kMaxStackDepth = 65'536;
constexpr size_t kMaxStackNodes = 32'000'000;
constexpr size_t kMaxInlineDepth = 256;
constexpr size_t kMaxSlicedFrames = 16 << 20;
constexpr size_t kMaxNameSize = 16 << 10;
constexpr uint64_t kMaxExportedFrames = 250'000'000;
constexpr uint64_t kMaxListedSize = 256 << 20;  // Of the markers in a report.
constexpr uint64_t kMaxExportedText = uint64_t{4} << 30;

class LimitError : public std::runtime_error {
 public:
  explicit LimitError(const std::string& excess) : std::runtime_error("past a limit: " + excess) {}
};

// Counts memory or work against a limit.
class Budget {
 public:
  Budget(uint64_t limit, const char* excess) : left_(limit), excess_(excess) {}

  void grant(uint64_t amount) { left_ += amount; }

  void spend(uint64_t amount) {
    if (amount > left_) throw LimitError(excess_);
    left_ -= amount;
  }

 private:
  uint64_t left_;
  const char* excess_;
};

}  // namespace strobo::profile
