#include "session/time_split.h"

#include <algorithm>
#include <utility>

#include "format/codec.h"
#include "format/runtimes.h"
#include "format/sample.h"
#include "recorder/settings.h"

namespace strobo::session {
namespace {

using format::RecordKind;

class Side {
 public:
  void add(format::Bytes record) {
    make_room(record.size());
    chunks_.back().insert(chunks_.back().end(), record.begin(), record.end());
  }

  // For every sample, whichever side gets it.
  void see(const format::Sample& sample) { shared_ = std::min(shared_, sample.shared); }

  void add(format::Sample sample) {
    sample.shared = std::exchange(shared_, SIZE_MAX);
    const size_t most = format::SampleEncoder().max_encoded_size(sample);
    make_room(most);
    std::vector<uint8_t>& chunk = chunks_.back();
    const size_t size = chunk.size();
    chunk.resize(size + most);
    chunk.resize(encoder_.encode(&chunk[size], sample) - chunk.data());
  }

  SplitChunk::Chunks take() { return std::move(chunks_); }

 private:
  // The encoder points into the chunk, so that must never move.
  void make_room(size_t size) {
    constexpr size_t kUsualSize = 64 << 10;
    if (!chunks_.empty() && chunks_.back().capacity() - chunks_.back().size() >= size) return;
    chunks_.emplace_back().reserve(size + kUsualSize);
    encoder_.reset();
  }

  SplitChunk::Chunks chunks_;
  format::SampleEncoder encoder_;
  size_t shared_ = 0;  // With the last sample that this side got.
};

// Nothing for a record that holds at any time.
std::optional<uint64_t> time_of(const format::RawRecord& record) {
  if (record.kind == RecordKind::kThread)
    return format::decode<format::Thread>(record.body).value_or(format::Thread{}).time;
  if (record.kind == RecordKind::kThreadEnd) {
    return format::decode<format::ThreadEnd>(record.body).value_or(format::ThreadEnd{}).time;
  }
  const bool begins_with_time = format::is_event(record.kind) || record.kind == RecordKind::kProcess ||
                                record.kind == RecordKind::kProcessEnd || record.kind == RecordKind::kHealth;
  return begins_with_time ? std::optional(format::ByteReader(record.body).varint()) : std::nullopt;
}

bool is_interval(const format::Sample& sample) {
  return sample.state != format::ThreadState::kRunning ||
         (sample.frames.empty() && sample.end != format::StackEnd::kNotWalked);
}

}  // namespace

SplitChunk split_chunk(format::Bytes records, uint64_t instant) {
  std::vector<uint64_t> frames(recorder::Settings::kMostFrames + 1);
  format::SampleDecoder decoder(frames);
  format::RecordReader reader(records);
  Side before, after;
  while (const std::optional<format::RawRecord> record = reader.next()) {
    if (record->kind != RecordKind::kSample) {
      const bool is_earlier = time_of(*record).value_or(0) <= instant;
      if (is_earlier) before.add(record->whole);
      if (!is_earlier || !format::is_event(record->kind)) after.add(record->whole);
      continue;
    }
    std::optional<format::Sample> sample = decoder.decode(record->body);
    if (!sample) break;
    before.see(*sample);
    after.see(*sample);
    if (sample->time > instant && is_interval(*sample) && sample->duration_ns > sample->time - instant) {
      format::Sample first = *sample;
      first.time = instant;
      first.duration_ns -= sample->duration_ns = sample->time - instant;
      before.add(first);
    }
    (sample->time <= instant ? before : after).add(*sample);
  }
  return {before.take(), after.take()};
}

}  // namespace strobo::session
