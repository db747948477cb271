#include "remote/allocation_book.h"

#include "platform/clock.h"
#include "profile/recording_writer.h"
#include "recorder/settings.h"

namespace strobo::remote {
namespace {

using format::RecordKind;

constexpr uint64_t kEntrySize = 96;

// Without what differs from one call to the next: its thread, labels, tags and spans.
std::string bare_stack(const format::Sample& sample, uint64_t time) {
  const format::Sample bare{.time = time, .end = sample.end, .frames = sample.frames};
  format::SampleEncoder encoder;
  std::vector<uint8_t> bytes(encoder.max_encoded_size(bare));
  return std::string(format::text_of({bytes.data(), encoder.encode(bytes.data(), bare)}));
}

}  // namespace

AllocationBook::AllocationBook(const format::Session& session) : frames_(recorder::Settings::kMostFrames + 1) {
  profile::append_record(processes_[format::kNoProcess].definitions, session);
}

void AllocationBook::add(uint32_t key, format::Bytes records) {
  Process& process = processes_[key];
  format::RecordReader reader(records);
  while (const std::optional<format::RawRecord> record = reader.next()) {
    const RecordKind kind = record->kind;
    if (kind == RecordKind::kAllocation) {
      add(process, format::decode<format::Allocation>(record->body).value_or(format::Allocation{}));
    } else if (kind == RecordKind::kRelease) {
      add(process, format::decode<format::Release>(record->body).value_or(format::Release{}));
    } else if (kind == RecordKind::kProcess || kind == RecordKind::kModule || kind == RecordKind::kFunction ||
               kind == RecordKind::kNotice) {
      process.definitions.insert(process.definitions.end(), record->whole.begin(), record->whole.end());
      size_ += record->whole.size();
    }
  }
}

void AllocationBook::add(Process& process, const format::Allocation& allocation) {
  const std::optional<format::RawRecord> record = format::RecordReader(format::bytes_of(allocation.stack)).next();
  const std::optional<format::Sample> sample =
      record ? format::SampleDecoder(frames_).decode(record->body) : std::nullopt;
  if (!sample || allocation.heap != format::Heap::kNative) return;
  const auto [total, is_new] = process.totals.try_emplace(bare_stack(*sample, 0));
  if (is_new) {
    total->second = {sample->time, bare_stack(*sample, sample->time)};
    size_ += kEntrySize + 2 * total->first.size();
  }
  if (allocation.id == 0 || process.early_releases.erase(allocation.id) != 0) {
    total->second.released_bytes += allocation.bytes;
  } else if (process.live.try_emplace(allocation.id, Live{total, allocation.bytes}).second) {
    size_ += kEntrySize;
  }
}

void AllocationBook::add(Process& process, const format::Release& release) {
  if (const auto node = process.live.extract(release.id)) {
    node.mapped().stack->second.released_bytes += node.mapped().bytes;
    size_ -= kEntrySize;
    return;
  }
  auto& early = process.early_releases;
  early[release.id] = release.time;
  while (early.begin()->second + 10 * platform::kSecond < release.time) early.erase(early.begin());
}

void AllocationBook::settle(const std::function<bool(uint32_t process)>& is_alive) {
  for (auto& [key, process] : processes_) {
    if (process.live.empty() || is_alive(key)) continue;
    for (const auto& [id, live] : process.live) live.stack->second.released_bytes += live.bytes;
    size_ -= kEntrySize * process.live.size();
    process.live.clear();
  }
}

std::string AllocationBook::recording(uint64_t end) const {
  constexpr size_t kChunkSize = 64 << 10;
  profile::BlockEncoder encoder;
  for (const auto& [key, process] : processes_) {
    std::vector<uint8_t> records;
    const auto pass_on = [&] {
      if (records.size() >= kChunkSize) encoder.add_chunk(key, std::exchange(records, {}));
    };
    format::RecordReader definitions(process.definitions);
    while (const std::optional<format::RawRecord> record = definitions.next()) {
      records.insert(records.end(), record->whole.begin(), record->whole.end());
      pass_on();
    }
    const auto write = [&](const Totals::value_type& total, uint64_t id, uint64_t bytes) {
      if (bytes != 0)
        profile::append_record(
            records, format::Allocation{total.second.time, id, format::Heap::kNative, bytes, total.second.stack});
      pass_on();
    };
    for (const auto& total : process.totals) write(total, 0, total.second.released_bytes);
    for (const auto& [id, live] : process.live) write(*live.stack, id, live.bytes);
    if (key == format::kNoProcess) profile::append_record(records, format::SessionEnd{.time = end});
    encoder.add_chunk(key, records);
  }
  return profile::recording_header() + encoder.take_blocks();
}

}  // namespace strobo::remote
