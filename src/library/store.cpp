#include "library/store.h"

#include <algorithm>
#include <numeric>

#include "format/runtimes.h"
#include "platform/clock.h"
#include "platform/memory.h"
#include "recorder/settings.h"
#include "recorder/vocabulary.h"

namespace strobo::library {
namespace {

using format::RecordKind;
using recorder::ChunkPool;

// About what its definitions take, with the room to tidy them.
constexpr size_t kBytesPerEndedThread = 256;

// The time of a chunk's latest record that can expire, or 0. The definitions are shown to `observe`.
template <typename Observe>
int64_t latest_time(format::Bytes records, Observe observe) {
  uint64_t latest = 0;
  format::SampleTimes samples;
  format::RecordReader reader(records);
  while (const std::optional<format::RawRecord> record = reader.next()) {
    if (record->kind == RecordKind::kSample) {
      latest = std::max(latest, samples.next(record->body));
    } else if (format::is_event(record->kind)) {
      latest = std::max(latest, format::ByteReader(record->body).varint());
    } else {
      if (record->kind == RecordKind::kThreadEnd) {
        latest = std::max(latest, format::decode<format::ThreadEnd>(record->body).value_or(format::ThreadEnd{}).time);
      }
      observe(*record);
    }
  }
  return static_cast<int64_t>(latest);
}

// Its writer may be preempted, or be the very thread that is saving, from a handler.
void close_between_records(ChunkPool& pool, ChunkPool::Chunk& chunk, int64_t deadline) {
  constexpr int kTriesPerPause = 1000;
  for (int tries = 1; chunk.state.status != ChunkPool::Status::kClosed; ++tries) {
    if (chunk.state.status == ChunkPool::Status::kOpen &&
        pool.change(chunk, ChunkPool::Status::kClosed, chunk.state.used))
      return;
    if (tries % kTriesPerPause == 0) {
      if (platform::now() > deadline) return;
      platform::Doorbell().wait(0, platform::now() + 100 * platform::kMicrosecond);
    }
    chunk = pool.find_from(chunk.first_unit).value_or(chunk);
  }
}

}  // namespace

Store::~Store() {
  if (!memory_.empty())
    platform::release_pages(memory_.data(), platform::round_up(memory_.size(), platform::kPageSize));
}

bool Store::reset(uint64_t ring_bytes) {
  const size_t size = platform::round_up(ring_bytes, platform::kPageSize);
  if (memory_.empty()) {
    void* memory = platform::reserve_pages(size);
    if (memory == nullptr) return false;
    platform::keep_from_children(memory, size);
    memory_ = {static_cast<uint8_t*>(memory), ring_bytes};
  }
  ring_.reset(memory_);
  definitions_.clear();
  session_.clear();
  is_streaming_ = said_too_large_ = false;
  return true;
}

void Store::begin(const format::Session& session, const format::Process& process) {
  append_record(session_, session);
  definitions_.add(process);
}

void Store::begin_stream() {
  is_streaming_ = true;
  streamed_ = {};
  copy_to(streamed_, 0);
}

void Store::forget() {
  const std::span<uint8_t> memory = memory_;
  new (this) Store;
  memory_ = memory;
}

void Store::drain(ChunkPool& pool, uint32_t process, int64_t opened_before, bool waits) {
  struct Due {
    int64_t latest;
    size_t ended_threads;
    ChunkPool::Chunk chunk;
  };
  const int64_t deadline = waits ? platform::now() + 100 * platform::kMillisecond : 0;
  const auto records_of = [&](const ChunkPool::Chunk& chunk) { return pool.bytes(chunk).first(chunk.state.used); };
  Array<Due> due;
  for (auto chunk = pool.find_from(0); chunk; chunk = pool.find_from(chunk->first_unit + chunk->state.units)) {
    if (pool.opened_at(*chunk) < opened_before) close_between_records(pool, *chunk, deadline);
    if (chunk->state.status != ChunkPool::Status::kClosed) continue;
    size_t ended_threads = 0;
    const auto observe = [&](const format::RawRecord& record) {
      definitions_.add(record);
      if (record.kind == RecordKind::kThreadEnd) ++ended_threads;
    };
    const bool is_ours = pool.process(*chunk) == process;
    if (is_ours && is_streaming_) streamed_.add_chunk(kOwnProcess, records_of(*chunk));
    const int64_t latest = is_ours && !is_streaming_ ? latest_time(records_of(*chunk), observe) : 0;
    if (latest == 0) {
      pool.free(*chunk);
    } else {
      // A marker that the program has dated in the future must not take the horizon there.
      due.add({latest < 0 ? platform::now() : std::min(latest, platform::now()), ended_threads, *chunk});
    }
  }
  // More may be due than the ring holds, and it must end up with the latest.
  std::ranges::sort(due, {}, &Due::latest);
  const int64_t horizon = ring_.horizon();
  for (const auto& [latest, ended_threads, chunk] : due) {
    if (!ring_.add(records_of(chunk), latest, ended_threads * kBytesPerEndedThread) &&
        !std::exchange(said_too_large_, true)) {
      definitions_.add(
          format::Notice{static_cast<uint64_t>(latest), "Some records were too large for so small a ring."});
    }
    pool.free(chunk);
  }
  if (ring_.horizon() != horizon) definitions_.add(format::Horizon{static_cast<uint64_t>(ring_.horizon())});
  if (definitions_.has_doubled()) definitions_.tidy(ring_.horizon());
}

template <typename Take>
void Store::for_chunks_since(int64_t since, Take take) const {
  for (uint64_t region = ring_.oldest(); region <= ring_.newest(); ++region) {
    if (ring_.latest(region) < since) continue;
    for_each_chunk(ring_.chunks(region), [&](uint32_t /*process*/, format::Bytes records) {
      if (since <= 0 || latest_time(records, [](const auto& /*record*/) {}) >= since) take(records);
    });
  }
}

void Store::copy_to(Blocks& blocks, int64_t since) const {
  blocks.add_file_header();
  blocks.add_chunk(format::kNoProcess, session_.span());
  blocks.add_definitions(kOwnProcess, definitions_.records());
  if (since > ring_.horizon()) blocks.add_record(kOwnProcess, format::Horizon{static_cast<uint64_t>(since)});
  for_chunks_since(since, [&](format::Bytes records) { blocks.add_chunk(kOwnProcess, records); });
}

bool Store::sum_states(uint64_t thread_id, int64_t since, std::span<int64_t, STROBO_STATE_COUNT> ns_by_state) const {
  struct Totals {
    uint32_t thread;
    int64_t preempted;
    std::array<int64_t, STROBO_STATE_COUNT> running;
  };
  Array<uint32_t> keys;
  format::RecordReader definitions(definitions_.records());
  while (const std::optional<format::RawRecord> record = thread_id != 0 ? definitions.next() : std::nullopt) {
    const auto thread =
        record->kind == RecordKind::kThread ? format::decode<format::Thread>(record->body) : std::nullopt;
    if (thread && thread->tid == thread_id) keys.add(thread->key);
  }
  Array<uint64_t> frames;
  if (frames.grow(recorder::Settings::kMostFrames + 1) == nullptr) return false;

  since = std::max(since, ring_.horizon());
  Array<Totals> threads;  // In order of their keys.
  for_chunks_since(since, [&](format::Bytes records) {
    format::SampleDecoder decoder(frames.span());
    format::RecordReader reader(records);
    while (const std::optional<format::RawRecord> record = reader.next()) {
      const auto sample = record->kind == RecordKind::kSample ? decoder.decode(record->body) : std::nullopt;
      if (!sample || (thread_id != 0 && std::ranges::count(keys, sample->thread) == 0)) continue;
      const int64_t ns =
          std::min(static_cast<int64_t>(sample->time) - since, static_cast<int64_t>(sample->duration_ns));
      if (ns <= 0) continue;
      const size_t place = std::ranges::lower_bound(threads, sample->thread, {}, &Totals::thread) - threads.begin();
      if (place == threads.size() || threads[place].thread != sample->thread) {
        if (threads.grow(1) == nullptr) return;
        std::shift_right(threads.begin() + place, threads.end(), 1);
        threads[place] = {sample->thread, 0, {}};
      }
      const uint32_t state = recorder::state_names.find(sample->program_state).value_or(STROBO_STATE_NONE);
      (sample->end == format::StackEnd::kBorrowed ? threads[place].preempted : ns_by_state[state]) += ns;
      if (sample->state == format::ThreadState::kRunning) threads[place].running[state] += ns;
    }
  });
  // A thread is preempted in the states in which it runs.
  for (const Totals& totals : threads) {
    const auto running = static_cast<double>(std::accumulate(totals.running.begin(), totals.running.end(), int64_t{0}));
    if (running == 0) ns_by_state[STROBO_STATE_NONE] += totals.preempted;
    for (size_t state = 0; running != 0 && state < ns_by_state.size(); ++state) {
      ns_by_state[state] += static_cast<int64_t>(static_cast<double>(totals.running[state]) / running *
                                                 static_cast<double>(totals.preempted));
    }
  }
  return !keys.failed() && !threads.failed();
}

}  // namespace strobo::library
