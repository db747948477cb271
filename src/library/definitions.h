// The records that give a ring's samples their meaning, kept for as long as any sample may need them.
#pragma once

#include <cstdint>

#include "format/codec.h"
#include "library/blocks.h"
#include "library/heap.h"

namespace strobo::library {

class Definitions {
 public:
  void clear();

  void add(const format::RawRecord& record) { log_.append(record.whole); }

  template <typename Record>
  void add(const Record& record) {
    append_record(log_, record);
  }

  // Drops what is outdated, or had ended before `horizon`.
  void tidy(int64_t horizon);
  bool has_doubled() const { return log_.size() >= 2 * tidy_size_ + (32 << 10); }

  // Within one edition it only grows.
  format::Bytes records() const { return log_.span(); }
  uint64_t edition() const { return edition_; }

  bool failed() const { return log_.failed(); }

 private:
  Array<uint8_t> log_;
  size_t tidy_size_ = 0;
  uint64_t edition_ = 0;
};

}  // namespace strobo::library
