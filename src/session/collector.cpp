#include "session/collector.h"

#include <algorithm>
#include <stdexcept>

#include "format/sample.h"
#include "profile/limits.h"
#include "recorder/shared_session.h"

namespace strobo::session {
namespace {

constexpr uint64_t kLargestSegment = uint64_t{1} << 20;
constexpr uint64_t kSegmentsInRing = 8;
constexpr size_t kMostNotices = 100;
constexpr size_t kMostModulesHeld = 4096;

}  // namespace

Collector::Collector(LiveFile& file, std::optional<uint64_t> ring_size, Definitions::IsAlive is_alive)
    : file_(file),
      is_ring_(ring_size.has_value()),
      segment_target_(ring_size ? std::min(*ring_size / kSegmentsInRing, kLargestSegment) : kLargestSegment),
      is_alive_(std::move(is_alive)),
      frames_(recorder::Settings::kMostFrames + 1) {}

void Collector::add(uint32_t process, format::Bytes records, int64_t now) {
  format::SampleDecoder samples(frames_);
  format::RecordReader reader(records);
  while (const std::optional<format::RawRecord> record = reader.next()) {
    ++totals_.records;
    if (record->kind == format::RecordKind::kSample) {
      const std::optional<format::Sample> sample = samples.decode(record->body);
      if (!sample || sample->state != format::ThreadState::kRunning) continue;
      totals_.samples += sample->frames.empty() ? 0 : 1;
      totals_.cpu_ns +=
          static_cast<int64_t>(std::min<uint64_t>(sample->duration_ns, recorder::Settings::kLongestInterval));
    } else if (record->kind == format::RecordKind::kNotice) {
      const std::optional<format::Notice> notice = format::decode<format::Notice>(record->body);
      if (notice && notices_.size() < kMostNotices) notices_.emplace(notice->text);
    } else {
      if (record->kind == format::RecordKind::kModule)
        hold(format::decode<format::Module>(record->body).value_or(format::Module{}));
      totals_.has_threads |= record->kind == format::RecordKind::kThread;
      totals_.has_calls |= record->kind == format::RecordKind::kCalls;
      if (record->kind == format::RecordKind::kProcess)
        totals_.pids.insert(format::decode<format::Process>(record->body).value_or(format::Process{}).pid);
      definitions_.observe(process, *record, now);
    }
  }
  encoder_.add_chunk(process, records);
}

void Collector::hold(const format::Module& module) {
  const std::string path(module.path);
  const std::string identity = path + '\0' + std::string(module.build_id) + std::to_string(module.file_modified);
  if (modules_seen_.size() == kMostModulesHeld || !modules_seen_.insert(identity).second) return;
  if (const std::optional<std::string> held = platform::hold_file(path)) held_files_.push_back(*held);
}

void Collector::flush(int64_t now) {
  if (file_.size() == 0) file_.start_segment(now);
  file_.append(encoder_.take_blocks());
  // Well short of what a reader refuses.
  if (!is_ring_ && (totals_.records > profile::kMaxRecords / 10 * 9 || file_.size() > profile::kMaxFileSize / 10 * 9)) {
    throw std::runtime_error("it is as large as a recording may be; use --ring or a lower --rate for a longer run");
  }
  if (now - expired_at_ > platform::kSecond) {
    definitions_.expire(now, is_alive_);
    expired_at_ = now;
  }
  constexpr uint64_t kLeastSamplesPerRepeat = 4;
  if (file_.segment_size() > std::max(segment_target_, kLeastSamplesPerRepeat * repeated_size_)) start_segment(now);
}

void Collector::take_over_from(const Collector& earlier, int64_t now) {
  modules_seen_ = earlier.modules_seen_;
  held_files_ = earlier.held_files_;
  earlier.definitions_.repeat([&](uint32_t process, format::Bytes records) {
    std::vector<uint8_t> kept;
    format::RecordReader reader(records);
    while (const std::optional<format::RawRecord> record = reader.next()) {
      if (record->kind == format::RecordKind::kSession || record->kind == format::RecordKind::kHealth) continue;
      kept.insert(kept.end(), record->whole.begin(), record->whole.end());
    }
    add(process, kept, now);
  });
  for (const std::string& text : earlier.notices_) add(format::Notice{static_cast<uint64_t>(now), text}, now);
  definitions_.keep_ages_of(earlier.definitions_);
  totals_ = earlier.totals_;
  totals_.records = 0;
}

bool Collector::is_half_full() const {
  return totals_.records > profile::kMaxRecords / 2 || file_.size() > profile::kMaxFileSize / 2;
}

void Collector::start_segment(int64_t now) {
  encoder_.start_segment();
  definitions_.repeat([&](uint32_t process, format::Bytes records) { encoder_.add_chunk(process, records); });
  std::vector<uint8_t> notices;
  for (const std::string& text : notices_)
    profile::append_record(notices, format::Notice{static_cast<uint64_t>(now), text});
  encoder_.add_chunk(format::kNoProcess, notices);
  const std::string blocks = encoder_.take_blocks();
  repeated_size_ = blocks.size();
  file_.start_segment(now);
  file_.append(blocks);
}

}  // namespace strobo::session
