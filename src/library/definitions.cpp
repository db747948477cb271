#include "library/definitions.h"

#include <algorithm>
#include <tuple>

namespace strobo::library {
namespace {

using format::RecordKind;

struct Entry {
  RecordKind family;
  uint64_t key;
  bool is_end;
  uint64_t time;
  format::Bytes bytes;

  auto subject() const { return std::tuple(family, key); }
  auto order() const { return std::tuple(family, key, is_end, time, bytes.data()); }
};

template <typename Record>
Record decoded(const format::RawRecord& record) {
  return format::decode<Record>(record.body).value_or(Record{});
}

// Of the entries with one subject, the latest definition and the end are all that matter.
Entry entry_of(const format::RawRecord& record, uint64_t serial) {
  switch (record.kind) {
    case RecordKind::kThread: {
      const auto thread = decoded<format::Thread>(record);
      return {RecordKind::kThread, thread.key, false, thread.named_at, record.whole};
    }
    case RecordKind::kThreadEnd: {
      const auto end = decoded<format::ThreadEnd>(record);
      return {RecordKind::kThread, end.key, true, end.time, record.whole};
    }
    case RecordKind::kModule:
      return {RecordKind::kModule, decoded<format::Module>(record).key, false, 0, record.whole};
    case RecordKind::kModuleEnd: {
      const auto end = decoded<format::ModuleEnd>(record);
      return {RecordKind::kModule, end.key, true, end.time, record.whole};
    }
    case RecordKind::kHealth:
    case RecordKind::kHorizon:
      return {record.kind, 0, false, format::ByteReader(record.body).varint(), record.whole};
    default:
      return {record.kind, serial, false, 0, record.whole};
  }
}

}  // namespace

void Definitions::clear() {
  log_ = {};
  tidy_size_ = 0;
  ++edition_;
}

void Definitions::tidy(int64_t horizon) {
  if (log_.failed()) return;
  Array<Entry> entries;
  format::RecordReader reader(log_.span());
  while (const std::optional<format::RawRecord> record = reader.next()) entries.add(entry_of(*record, entries.size()));
  std::ranges::sort(entries, {}, &Entry::order);

  Array<uint8_t> kept;
  for (const Entry *first = entries.begin(), *last = nullptr; first != entries.end(); first = last) {
    last = std::find_if(first, static_cast<const Entry*>(entries.end()),
                        [&](const Entry& entry) { return entry.subject() != first->subject(); });
    const Entry* end = std::find_if(first, last, [](const Entry& entry) { return entry.is_end; });
    if (end != last && static_cast<int64_t>(end->time) < horizon) continue;
    if (end != first) kept.append(end[-1].bytes);
    if (end != last) kept.append(end->bytes);
  }
  if (entries.failed() || kept.failed()) return;
  log_ = std::move(kept);
  tidy_size_ = log_.size();
  ++edition_;
}

}  // namespace strobo::library
