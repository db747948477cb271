#include "export/marker_fields.h"

#include "profile/fields.h"
#include "profile/limits.h"

namespace strobo::exports {

using format::FieldType;

std::vector<MarkerField> fields_of(const profile::Recording& recording, const profile::Marker& marker) {
  std::vector<MarkerField> fields;
  for (const profile::Field& field : recording.fields_of(marker)) {
    MarkerField& entry = fields.emplace_back(MarkerField{recording.texts[field.name], field.type, integer_of(field)});
    if (field.type == FieldType::kReal) entry.value = real_of(field);
    if (field.type == FieldType::kFlag) entry.value = field.number != 0;
    if (field.type == FieldType::kText) entry.value = recording.texts[field.text];
  }
  if (marker.role == format::MarkerRole::kFrame) {
    fields.push_back({"number", FieldType::kInteger, static_cast<int64_t>(marker.id)});
  }
  if (marker.posted_at != 0 && marker.posted_at <= marker.start) {
    fields.push_back({"waited", FieldType::kDuration, static_cast<int64_t>(marker.start - marker.posted_at)});
  }
  if (marker.unfinished) fields.push_back({"unfinished", FieldType::kFlag, true});
  return fields;
}

void check_marker_size(const profile::Profile& profile) {
  const profile::Recording& recording = profile.recording();
  profile::Budget size(profile::kMaxExportedText, "the markers would take over 4 GiB; narrow them with a filter");
  for (const uint32_t index : profile.markers()) {
    const profile::Marker& marker = recording.markers[index];
    size.spend(recording.texts[marker.name].size() + recording.texts[marker.category].size());
    for (const profile::Field& field : recording.fields_of(marker)) {
      size.spend(recording.texts[field.name].size() + recording.texts[field.text].size());
    }
  }
  for (const profile::Counter& counter : recording.counters) {
    size.spend(recording.texts[counter.name].size() * counter.values.size());
  }
}

}  // namespace strobo::exports
