#include "profile/event_stacks.h"

#include <algorithm>

#include "format/codec.h"

namespace strobo::profile {

EventStacks::EventStacks(const Definitions& definitions, RecordingBuilder& builder)
    : scopes_(builder),
      stacks_(definitions, builder),
      frames_(std::min<uint64_t>(kMaxStackDepth, definitions.stack_bytes)) {}

std::optional<EventStacks::Stack> EventStacks::read(uint32_t process, format::Bytes stack) {
  const std::optional<format::RawRecord> record = format::RecordReader(stack).next();
  if (!record || record->kind != format::RecordKind::kSample) return std::nullopt;
  const std::optional<format::Sample> sample = format::SampleDecoder(frames_).decode(record->body);
  if (!sample) return std::nullopt;
  scopes_.forget();
  const Scopes& scopes = scopes_.read(sample->scopes);
  return Stack{stacks_.resolve(process, *sample, scopes), sample->thread, scopes.tags, sample->end};
}

}  // namespace strobo::profile
