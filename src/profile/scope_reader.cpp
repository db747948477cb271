#include "profile/scope_reader.h"

#include "format/codec.h"

namespace strobo::profile {

const Scopes& ScopeReader::read(format::Bytes bytes) {
  if (bytes.empty()) return none_;
  if (bytes.data() == bytes_.data() && bytes.size() == bytes_.size()) return scopes_;
  bytes_ = bytes;
  ++scopes_.version;
  scopes_.labels.clear();
  scopes_.spans.clear();
  tags_.clear();

  bool sound = true;
  const auto take = [&](const auto& record) { sound = record && add(*record); };
  format::RecordReader records(bytes);
  for (size_t count = 0; const std::optional<format::RawRecord> record = records.next(); ++count) {
    sound &= count < kMaxScopes;
    if (!sound) break;
    if (record->kind == format::Label::kKind) take(format::decode<format::Label>(record->body));
    if (record->kind == format::Tag::kKind) take(format::decode<format::Tag>(record->body));
    if (record->kind == format::OpenSpan::kKind) take(format::decode<format::OpenSpan>(record->body));
  }
  if (!sound || records.failed()) ++builder_.recording().file.damaged_records;

  scopes_.tags = StackTree::kRoot;
  for (const auto& [key, value] : tags_) scopes_.tags = builder_.tag_set(scopes_.tags, {key, value});
  return scopes_;
}

bool ScopeReader::add(const format::Label& record) {
  if (!scopes_.labels.empty() && record.depth < scopes_.labels.back().depth) return false;
  const Label label{builder_.name(record.name), builder_.name(record.category), builder_.name(record.text)};
  scopes_.labels.push_back({record.depth, builder_.label(label), record.address});
  return true;
}

bool ScopeReader::add(const format::Tag& record) {
  const uint32_t key = builder_.name(record.key);
  tags_[key] = builder_.name(record.value);
  return true;
}

bool ScopeReader::add(const format::OpenSpan& record) {
  const Marker span{.start = record.start,
                    .id = record.id,
                    .name = builder_.marker_name(record.role, record.name),
                    .role = record.role};
  if (span.is_span()) scopes_.spans.push_back(span);
  return true;
}

}  // namespace strobo::profile
