// SIGNAL-SAFE.
#include "recorder/scopes.h"

#include <algorithm>

#include "format/codec.h"
#include "platform/compiler.h"

namespace strobo::recorder {
namespace {

// How many frames precede a label whose variable is at `place`. It is not before `least`.
size_t depth_of(uint64_t place, const NativeStack& native, size_t least) {
  if (native.depth == 0) return 0;
  // Nothing bounds the outermost frame from above, so a label up there may belong to a caller that was cut off.
  for (size_t index = std::max<size_t>(least, 2) - 1; index < native.depth; ++index) {
    const uint64_t sp = native.walker->sp_at(index);
    const uint64_t callers = native.walker->sp_at(index - 1);
    const bool is_on_other_stack = callers < sp;  // As a signal handler's frame may be.
    if (sp <= place && (place < callers || is_on_other_stack)) return index + 1;
  }
  return place < native.walker->sp_at(native.depth - 1) ? native.depth : least;
}

format::Label label_of(const ScopeEntry& entry, const NativeStack& native, size_t least_depth) {
  const auto [scope, sp, pc] = entry.words;
  const size_t depth =
      depth_of(native.bounds.contains(scope) && native.bounds.contains(sp) ? scope : sp, native, least_depth);
  const bool began_there = depth != 0 && sp >= native.walker->sp_at(depth - 1);
  return {static_cast<uint32_t>(depth), began_there ? pc : 0, entry.texts[0], entry.texts[1], entry.texts[2]};
}

uint8_t* put_reduced(uint8_t* out, const format::RawRecord& record, Features features) {
  const auto has = [&](strobo_feature feature) { return (features & feature_bit(feature)) != 0; };
  if (record.kind == format::RecordKind::kLabel) {
    format::Label label = format::decode<format::Label>(record.body).value_or(format::Label{});
    if (!has(STROBO_FEATURE_STACKS)) label.address = label.depth = 0;
    if (has(STROBO_FEATURE_PRIVACY)) label.text = {};
    return label.category != "script" || has(STROBO_FEATURE_SCRIPT) ? format::encode(out, label) : out;
  }
  if (record.kind == format::RecordKind::kTag) {
    format::Tag tag = format::decode<format::Tag>(record.body).value_or(format::Tag{});
    if (has(STROBO_FEATURE_PRIVACY)) tag.value = {};
    return format::encode(out, tag);
  }
  const format::OpenSpan span = format::decode<format::OpenSpan>(record.body).value_or(format::OpenSpan{});
  return span.role != format::MarkerRole::kTaskRun || has(STROBO_FEATURE_TASKS) ? format::encode(out, span) : out;
}

}  // namespace

[[gnu::no_sanitize_thread]] ScopeEntry entry_at(const strobo_scope_stack& stack, uint32_t offset) {
  const uint64_t* words = &stack.entries[offset / sizeof(uint64_t)];
  const uint64_t shape = platform::load_relaxed(*words);
  ScopeEntry entry{.kind = static_cast<uint8_t>(shape),
                   .poster = static_cast<uint32_t>(shape >> 32),
                   .words = {words[1], words[2], words[3]}};
  size_t size = sizeof(strobo_scope_entry);
  for (size_t index = 0; index < entry.texts.size(); ++index) {
    entry.texts[index] = {reinterpret_cast<const char*>(words) + size, shape >> 8 * (index + 1) & 0xff};
    size += entry.texts[index].size();
  }
  entry.next = offset + (size + 7) / 8 * 8;
  return entry;
}

Scopes read_scopes(const strobo_scope_stack& stack, const NativeStack& native, ScopeBuffer& buffer) {
  Scopes scopes{.state = platform::load_relaxed(stack.state)};
  const uint32_t top = std::min<uint32_t>(platform::load_relaxed(stack.top), STROBO_SCOPE_BYTES);
  uint8_t* out = buffer.data();
  size_t depth = 0;
  for (uint32_t offset = 0; offset < top;) {
    const ScopeEntry entry = entry_at(stack, offset);
    offset = entry.next;
    if (entry.kind == STROBO_SCOPE_LABEL) {
      format::Label label = label_of(entry, native, depth);
      depth = label.depth;
      if (native.ends != nullptr && depth != 0) label.depth = native.ends[depth - 1];
      out = format::encode(out, label);
    } else if (entry.kind == STROBO_SCOPE_TAG) {
      out = format::encode(out, format::Tag{entry.texts[0], entry.texts[1]});
    } else if (entry.kind == kEventEntry) {
      scopes.event_since = static_cast<int64_t>(entry.words[0]);
    } else if (entry.is_span()) {
      out = format::encode(out, format::OpenSpan{entry.role(), entry.words[0], entry.words[1], entry.texts[0]});
    }
  }
  scopes.records = {buffer.data(), out};
  return scopes;
}

format::Sample reduced(format::Sample sample, Features features, ScopeBuffer* buffer) {
  if ((features & feature_bit(STROBO_FEATURE_STACKS)) == 0 && !sample.frames.empty()) {
    sample.frames = sample.frames.last((features & feature_bit(STROBO_FEATURE_LEAF)) != 0 ? 1 : 0);
    sample.shared = 0;
    sample.end = format::StackEnd::kNotWalked;
  }
  if (sample.scopes.empty()) return sample;
  uint8_t* out = buffer->data();
  format::RecordReader records(sample.scopes);
  while (const std::optional<format::RawRecord> record = records.next()) out = put_reduced(out, *record, features);
  sample.scopes = {buffer->data(), out};
  return sample;
}

}  // namespace strobo::recorder
