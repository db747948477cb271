#include "profile/marker_reader.h"

#include <algorithm>
#include <bit>

namespace strobo::profile {
namespace {

// Values with one time keep their order. Clang warns about libstdc++ 12's std::stable_sort.
void sort_by_time(std::vector<Counter::Value>& values) {
  std::vector<std::pair<uint64_t, uint32_t>> order(values.size());
  for (uint32_t i = 0; i < values.size(); ++i) order[i] = {values[i].time, i};
  std::ranges::sort(order);
  const std::vector<Counter::Value> unsorted = values;
  for (size_t i = 0; i < values.size(); ++i) values[i] = unsorted[order[i].second];
}

}  // namespace

MarkerReader::MarkerReader(const Definitions& definitions, RecordingBuilder& builder)
    : builder_(builder), recording_(builder.recording()), stacks_(definitions, builder) {}

void MarkerReader::read(uint32_t process, const format::RawRecord& record) {
  const auto take = [&](const auto& decoded) { return decoded && add(process, *decoded); };
  const bool sound = record.kind == format::Marker::kKind ? take(format::decode<format::Marker>(record.body))
                                                          : take(format::decode<format::Counter>(record.body));
  if (!sound) ++recording_.file.damaged_records;
}

bool MarkerReader::add(uint32_t process, const format::Marker& record) {
  if (record.time < recording_.processes[process].horizon) return true;
  if (record.duration_ns > record.time) return false;
  Marker marker{.start = record.time - record.duration_ns,
                .end = record.time,
                .id = record.id,
                .posted_at = record.posted_at,
                .posted_by = record.posted_by == 0 ? kNone : builder_.thread(process, record.posted_by),
                .process = process,
                .thread = record.track.empty() ? builder_.thread(process, record.thread) : kNone,
                .track = builder_.name(record.track),
                .name = builder_.marker_name(record.role, record.name),
                .category = builder_.name(record.category),
                .role = record.role};
  if (!add_fields(format::bytes_of(record.data), marker) || !add_stack(format::bytes_of(record.stack), marker)) {
    return false;
  }
  memory_.spend(sizeof marker);
  recording_.markers.push_back(marker);
  return true;
}

bool MarkerReader::add_fields(format::Bytes data, Marker& marker) {
  marker.first_field = recording_.fields.size();
  format::RecordReader records(data);
  while (const std::optional<format::RawRecord> record = records.next()) {
    if (record->kind != format::Field::kKind) continue;
    const std::optional<format::Field> field = format::decode<format::Field>(record->body);
    if (!field || marker.field_count == kMaxFields) return false;
    if (field->type > format::FieldType::kBytes) continue;  // Of a later version.
    memory_.spend(2 * sizeof(Field));
    recording_.fields.push_back({builder_.name(field->name), builder_.name(field->text), field->number, field->type});
    ++marker.field_count;
  }
  return !records.failed();
}

bool MarkerReader::add_stack(format::Bytes stack, Marker& marker) {
  if (stack.empty()) return true;
  const std::optional<EventStacks::Stack> found = stacks_.read(marker.process, stack);
  if (found) marker.stack = found->node;
  return found.has_value();
}

bool MarkerReader::add(uint32_t process, const format::Counter& record) {
  if (record.time < recording_.processes[process].horizon) return true;
  const uint32_t name = builder_.name(record.name);
  const auto [entry, is_new] = counters_.try_emplace(pack(process, name), recording_.counters.size());
  if (is_new) {
    builder_.charge(RecordingBuilder::kEntrySize + sizeof(Counter));
    recording_.counters.push_back({process, name});
  }
  memory_.spend(2 * sizeof(Counter::Value));
  recording_.counters[entry->second].values.push_back({record.time, std::bit_cast<double>(record.value)});
  return true;
}

uint32_t MarkerReader::open_spans(uint32_t thread, uint64_t time, const Scopes& scopes) {
  if (scopes.spans.empty()) return 0;
  if (const std::pair asked(scopes.version, thread); std::exchange(last_asked_, asked) != asked) {
    builder_.work(scopes.spans.size());
    last_link_ = 0;
    for (Marker span : scopes.spans) {
      span.thread = thread;
      span.process = recording_.threads[thread].process;
      span.end = span.start;
      const auto [entry, is_new] = links_.try_emplace({key_of(span), last_link_}, linked_spans_.size());
      if (is_new) {
        memory_.spend(2 * RecordingBuilder::kEntrySize + 3 * sizeof span);
        linked_spans_.push_back(span);
        recording_.open_spans.push_back({.outer = last_link_});
      }
      last_link_ = entry->second;
    }
  }
  linked_spans_[last_link_].end = std::max(linked_spans_[last_link_].end, time);
  return last_link_;
}

void MarkerReader::join_open_spans() {
  std::map<SpanKey, uint32_t> markers;
  for (const auto& [key, link] : links_) markers.emplace_hint(markers.end(), key.first, kNone);
  for (uint32_t i = 0; i < recording_.markers.size(); ++i) {
    if (const auto entry = markers.find(key_of(recording_.markers[i])); entry != markers.end()) entry->second = i;
  }

  // Inner links come first, since a sample inside one is also inside those around it.
  for (size_t link = linked_spans_.size() - 1; link != 0; --link) {
    const Marker& span = linked_spans_[link];
    OpenSpan& open = recording_.open_spans[link];
    linked_spans_[open.outer].end = std::max(linked_spans_[open.outer].end, span.end);
    uint32_t& index = markers.at(key_of(span));
    if (index == kNone) {
      index = recording_.markers.size();
      recording_.markers.emplace_back(span).unfinished = true;
    }
    open.marker = index;
    Marker& marker = recording_.markers[index];
    marker.seen_open = true;
    if (marker.unfinished) marker.end = std::max(marker.end, span.end);
  }
}

void MarkerReader::finish() {
  join_open_spans();
  for (Counter& counter : recording_.counters) sort_by_time(counter.values);
}

}  // namespace strobo::profile
