#include "remote/tape.h"

#include <algorithm>

namespace strobo::remote {

Tape::Tape(const format::Session& session, std::optional<int64_t> window_ns) : window_ns_(window_ns) {
  std::vector<uint8_t> record;
  profile::append_record(record, session);
  add(format::kNoProcess, record);
  segments_.back().time = static_cast<int64_t>(session.time);
}

void Tape::add(uint32_t process, format::Bytes records) {
  constexpr size_t kMostNoticeBytes = 16 << 10;
  encoder_.add_chunk(process, records);
  segments_.back().size += records.size();
  size_ += records.size();
  format::RecordReader reader(records);
  while (const std::optional<format::RawRecord> record = window_ns_ ? reader.next() : std::nullopt) {
    definitions_.observe(process, *record, platform::now());
    if (record->kind == format::RecordKind::kNotice && notices_.size() < kMostNoticeBytes) {
      notices_.insert(notices_.end(), record->whole.begin(), record->whole.end());
    }
  }
}

void Tape::let_go(int64_t now, const session::Definitions::IsAlive& is_alive) {
  constexpr uint64_t kLargestWindow = 8 << 20;
  const bool is_due = now - segments_.back().time >= platform::kSecond || segments_.back().size >= kLargestWindow / 4;
  if (!window_ns_ || !is_due) return;
  segments_.back().blocks += encoder_.take_blocks();
  encoder_.start_segment();
  segments_.push_back({now});
  definitions_.expire(now, is_alive);
  definitions_.repeat([&](uint32_t process, format::Bytes records) { encoder_.add_chunk(process, records); });
  encoder_.add_chunk(format::kNoProcess, notices_);
  while (segments_.size() > 2 && (segments_[1].time <= now - *window_ns_ || size_ > kLargestWindow)) {
    size_ -= segments_.front().size;
    segments_.pop_front();
    horizon_ = segments_.front().time;
  }
}

std::string Tape::recording(uint64_t end) {
  segments_.back().blocks += encoder_.take_blocks();
  std::string bytes = profile::recording_header();
  for (const Segment& segment : segments_) bytes += segment.blocks;
  std::vector<uint8_t> last;
  const int64_t horizon = window_ns_ ? std::max(horizon_, static_cast<int64_t>(end) - *window_ns_) : 0;
  if (horizon > 0) profile::append_record(last, format::Horizon{static_cast<uint64_t>(horizon)});
  profile::append_record(last, format::SessionEnd{.time = end});
  profile::BlockEncoder ending;
  ending.add_chunk(format::kNoProcess, last);
  return bytes + ending.take_blocks();
}

}  // namespace strobo::remote
