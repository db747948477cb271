#include "library/markers.h"

#include <bit>
#include <cstring>
#include <span>

#include "recorder/instance.h"

namespace strobo::library {
namespace {

using format::MarkerRole;
using recorder::Annotations;
using recorder::core;
using recorder::SinkMask;
using recorder::Sinks;

constexpr size_t kMostFields = 32, kLongestFieldText = 4096;

const recorder::ThreadLife& life_of(const Annotations& annotations) { return annotations.thread->life; }

void count_dropped(SinkMask sinks) { core->output.count(sinks, &recorder::Sink::dropped_markers); }

template <typename Record>
[[gnu::flatten]] void write_to_all(strobo_scope_stack& stack, SinkMask sinks, const Record& record) {
  const Marking marking(stack);
  for (const size_t index : Sinks(sinks)) {
    if (!marking || !writer_to(Annotations::of(stack), index).write(record)) count_dropped(recorder::sink_bit(index));
  }
}

std::string_view encode_fields(const strobo_marker_details& details, bool is_private, std::span<uint8_t> buffer) {
  constexpr size_t kRoomWithoutText = STROBO_SCOPE_TEXT_BYTES + 6 * format::kMaxVarintSize;
  const std::span fields(details.fields, details.fields != nullptr ? std::min(details.field_count, kMostFields) : 0);
  size_t room_for_texts = buffer.size() - fields.size() * kRoomWithoutText;
  uint8_t* out = buffer.data();
  for (const strobo_field& given : fields) {
    format::Field field{view_of(given.name), static_cast<format::FieldType>(given.type)};
    if (given.type == STROBO_FIELD_TEXT) {
      field.text = view_of(given.text, is_private ? 0 : std::min(kLongestFieldText, room_for_texts));
      room_for_texts -= field.text.size();
    } else if (given.type == STROBO_FIELD_REAL) {
      field.number = std::bit_cast<uint64_t>(given.real);
    } else {
      field.number = given.type == STROBO_FIELD_FLAG ? uint64_t{given.integer != 0} : format::zigzag(given.integer);
    }
    out = format::encode(out, field);
  }
  return format::text_of({buffer.data(), out});
}

[[gnu::noinline]] void write_with_details(strobo_scope_stack& stack, SinkMask sinks, format::Marker marker,
                                          const strobo_marker_details& details, CallSite site) {
  Annotations& annotations = Annotations::of(stack);
  const Marking marking(stack);
  if (!marking) return count_dropped(sinks);
  std::optional<format::Sample> sample;
  if (details.backtrace != nullptr) {
    sample = details.backtrace->sample;
  } else if (details.with_stack != 0) {
    sample = own_stack(annotations, site);
  }
  marker.category = view_of(details.category);
  for (const size_t index : Sinks(sinks)) {
    recorder::ChunkWriter& writer = writer_to(annotations, index);  // Before the features are read: see Sink.
    const recorder::Sink& sink = core->output[index];
    marker.data = encode_fields(details, sink.is_private(), annotations.marker_fields);
    if (sample) marker.stack = encode_stack(annotations, index, *sample);
    if (!writer.write(marker)) count_dropped(recorder::sink_bit(index));
  }
}

bool is_usable(const strobo_marker_details* details) { return details != nullptr && details->size >= sizeof *details; }

void push(strobo_scope_stack& stack, uint64_t kind, strobo_text name, std::array<uint64_t, 3> words,
          uint64_t poster = 0) {
  uint32_t top = 0;
  strobo_scope_entry* entry = strobo_inline_push(&stack, kind | poster << 32, name, {}, {}, &top);
  if (entry == nullptr) return;
  std::ranges::copy(words, entry->words);
  strobo_inline_publish(&stack.top, top);
}

void push_span(strobo_scope_stack& stack, MarkerRole role, strobo_text name, uint64_t id,
               const strobo_task& task = {}) {
  const auto now = static_cast<uint64_t>(Annotations::of(stack).clock.now());
  push(stack, recorder::kSpanEntry + static_cast<uint64_t>(role), name,
       {now, id, static_cast<uint64_t>(task.posted_ns)}, task.poster);
}

}  // namespace

SinkMask sinks_of(const Annotations& annotations) {
  return life_of(annotations).sinks.load(std::memory_order_acquire) & core->output.live();
}

// A flood of markers must leave room for the samples, and for what names them.
recorder::ChunkWriter& writer_to(Annotations& annotations, size_t sink) {
  return annotations.markers.to(core->output, sink, true);
}

std::string_view encode_stack(Annotations& annotations, size_t sink, format::Sample sample) {
  recorder::script_functions.record(sample.frames, core->output, sink, writer_to(annotations, sink));
  const recorder::Features features = core->output[sink].features.load();
  if (!recorder::takes_everything(features))
    sample = recorder::reduced(sample, features, &annotations.reduced_for_marker);
  format::SampleEncoder encoder;
  uint8_t* buffer = annotations.marker_stack.data();
  if (encoder.max_encoded_size(sample) > annotations.marker_stack.size()) {
    // Only with more frames than are kept by default. The innermost matter most.
    sample.frames = sample.frames.last(recorder::Settings().max_frames);
    sample.end = format::StackEnd::kTooDeep;
    sample.scopes = {};
  }
  return format::text_of({buffer, encoder.encode(buffer, sample)});
}

// Apart from mark(), so that a plain marker does not pay for setting up a whole one.
[[gnu::noinline]] void mark_with_details(strobo_scope_stack& stack, SinkMask sinks, strobo_text name,
                                         const strobo_marker_details& details, CallSite site) {
  Annotations& annotations = Annotations::of(stack);
  const int64_t end = details.end_ns > 0 ? details.end_ns : annotations.clock.now();
  format::Marker marker{.time = static_cast<uint64_t>(end), .thread = life_of(annotations).key, .name = view_of(name)};
  if (details.start_ns > 0) {
    marker.role = MarkerRole::kSpan;
    marker.duration_ns = std::max<int64_t>(end - details.start_ns, 0);
  }
  write_with_details(stack, sinks, marker, details, site);
}

void write_marker(strobo_scope_stack& stack, SinkMask sinks, const format::Marker& marker) {
  write_to_all(stack, sinks, marker);
}

void begin_event(strobo_scope_stack* stack, int64_t queued_ns) {
  Annotations& annotations = Annotations::of(*stack);
  annotations.has_event_loop.store(true, std::memory_order_relaxed);
  push(*stack, recorder::kEventEntry, {}, {static_cast<uint64_t>(queued_ns > 0 ? queued_ns : annotations.clock.now())});
}

void begin_span(strobo_scope_stack* stack, strobo_text name) { push_span(*stack, MarkerRole::kSpan, name, 0); }

void begin_frame(strobo_scope_stack* stack, uint64_t number) {
  push_span(*stack, MarkerRole::kFrame, strobo_text_of("frame"), number);
}

// A task that was posted while no profiler ran has only its id, which is 0.
void begin_task(strobo_scope_stack* stack, const strobo_task* task, strobo_text name) {
  const strobo_task posted = task != nullptr && task->id != 0 ? *task : strobo_task{};
  push_span(*stack, MarkerRole::kTaskRun, name, posted.id, posted);
}

void end_span(strobo_scope_stack* stack, uint32_t offset, const strobo_marker_details* details, uintptr_t caller) {
  Annotations& annotations = Annotations::of(*stack);
  SinkMask sinks = sinks_of(annotations);
  if (sinks == 0 || offset >= stack->top || offset >= STROBO_SCOPE_BYTES) return;
  const recorder::ScopeEntry entry = recorder::entry_at(*stack, offset);
  if (!entry.is_span()) return;
  if (entry.role() == MarkerRole::kTaskRun) sinks = core->output.having(sinks, STROBO_FEATURE_TASKS);
  const auto now = static_cast<uint64_t>(annotations.clock.now());
  if (entry.role() == MarkerRole::kSpan && details == nullptr) {
    return write_to_all(
        *stack, sinks,
        format::BriefMarker{now, life_of(annotations).key, MarkerRole::kSpan, now - entry.words[0], entry.texts[0]});
  }
  const format::Marker marker{.time = now,
                              .thread = life_of(annotations).key,
                              .role = entry.role(),
                              .duration_ns = now - entry.words[0],
                              .name = entry.texts[0],
                              .id = entry.words[1],
                              .posted_at = entry.words[2],
                              .posted_by = entry.poster};
  is_usable(details) ? write_with_details(*stack, sinks, marker, *details, {caller})
                     : write_marker(*stack, sinks, marker);
}

[[gnu::flatten]] void mark(strobo_scope_stack* stack, strobo_text name, const strobo_marker_details* details,
                           uintptr_t caller) {
  Annotations& annotations = Annotations::of(*stack);
  const SinkMask sinks = sinks_of(annotations);
  if (sinks == 0) return;
  if (is_usable(details)) return mark_with_details(*stack, sinks, name, *details, {caller});
  const auto now = static_cast<uint64_t>(annotations.clock.now());
  write_to_all(*stack, sinks,
               format::BriefMarker{now, life_of(annotations).key, MarkerRole::kInstant, 0, view_of(name)});
}

void set_counter(strobo_scope_stack* stack, strobo_text name, double value) {
  const auto now = static_cast<uint64_t>(Annotations::of(*stack).clock.now());
  write_to_all(*stack, core->output.live(), format::Counter{now, view_of(name), std::bit_cast<uint64_t>(value)});
}

void post_task(strobo_scope_stack* stack, strobo_task* task, strobo_text name) {
  Annotations& annotations = Annotations::of(*stack);
  const uint32_t key = life_of(annotations).key;
  *task = {uint64_t{key} << 32 | ++annotations.tasks_posted, annotations.clock.now(), key};
  write_marker(*stack, core->output.having(sinks_of(annotations), STROBO_FEATURE_TASKS),
               {.time = static_cast<uint64_t>(task->posted_ns),
                .thread = key,
                .role = MarkerRole::kTaskPost,
                .name = view_of(name),
                .id = task->id});
}

}  // namespace strobo::library
