#include "export/pprof.h"

#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>
#include <ranges>
#include <string>
#include <vector>

#include "export/gzip.h"
#include "export/writers.h"
#include "profile/limits.h"
#include "profile/pprof_fields.h"
#include "profile/text.h"

namespace strobo::exports {
namespace {

using profile::Metric;
using profile::StackTree;
using profile::pprof::FunctionField;
using profile::pprof::LabelField;
using profile::pprof::LineField;
using profile::pprof::LocationField;
using profile::pprof::MappingField;
using profile::pprof::ProfileField;
using profile::pprof::SampleField;
using profile::pprof::ValueTypeField;
using protozero::pbf_writer;

constexpr std::array kOwnLabels = {"thread_name", "thread_id", "process_name", "process_id", "state", "program_state"};

void add_label(std::string& sample, uint32_t key, uint32_t value) {
  pbf_writer out(sample);
  pbf_writer label(out, SampleField::kLabel);
  label.add_uint32(LabelField::kKey, key);
  label.add_uint32(LabelField::kText, value);
}

class PprofWriter {
 public:
  PprofWriter(const profile::Profile& profile, const PprofLayout& layout, const Sink& sink)
      : profile_(profile),
        recording_(profile.recording()),
        layout_(layout),
        gzip_(sink),
        used_(recording_.locations.size()) {}

  void write() {
    check_size();
    for (const PprofLayout::Column& column : layout_.columns) write_value_type(ProfileField::kSampleType, column);
    // Side by side, the rows of one stack share their locations, and compress much faster.
    std::vector<uint64_t> order;
    order.reserve(profile_.rows().size());
    for (const profile::Row& row : profile_.rows()) order.push_back(profile::pack(row.stack, order.size()));
    std::ranges::sort(order);
    for (const uint64_t key : order) write_sample(profile_.rows()[static_cast<uint32_t>(key)]);
    write_mappings();
    for (uint32_t location = 0; location < used_.size(); ++location) {
      if (used_[location]) write_location(location);
    }
    write_value_type(ProfileField::kPeriodType, layout_.period_type);
    pbf_writer out(buffer_);
    out.add_uint64(ProfileField::kPeriod, layout_.period);
    out.add_uint64(ProfileField::kTime, recording_.unix_start_time() + profile_.from_ns());
    out.add_uint64(ProfileField::kDuration, profile_.to_ns() - profile_.from_ns());
    for (const std::string& comment : layout_.comments) out.add_uint32(ProfileField::kComment, text(comment));
    out.add_uint32(ProfileField::kDefaultSampleType, text(layout_.default_type));
    for (uint32_t i = 0; i < strings_.size(); ++i) {
      pbf_writer(buffer_).add_string(ProfileField::kString, profile::printable(strings_[i]));
      pass_on();
    }
    gzip_.write(buffer_);
    gzip_.finish();
  }

 private:
  uint32_t text(std::string_view text) { return strings_.intern(text); }

  // A message is its fields one after another, so it can go out in pieces between them.
  void pass_on() {
    if (buffer_.size() < kPieceSize) return;
    gzip_.write(buffer_);
    buffer_.clear();
  }

  // A tag costs as much as a frame.
  void check_size() const {
    const std::vector<uint32_t> depths = recording_.stacks.depths();
    const std::vector<uint32_t> tag_counts = recording_.tag_sets.depths();
    profile::Budget frames = frame_budget();
    for (const profile::Row& row : profile_.rows())
      frames.spend(depths[row.stack] + tag_counts[profile_.activity(row).tags]);
  }

  void write_value_type(int field, const PprofLayout::Column& column) {
    pbf_writer out(buffer_);
    pbf_writer type(out, field);
    type.add_uint32(ValueTypeField::kType, text(column.type));
    type.add_uint32(ValueTypeField::kUnit, text(column.unit));
  }

  // Waits are labels and not frames, so that pprof's self time is that of `strobo report`.
  const std::string& labels_of(uint32_t activity_index) {
    const auto [entry, is_new] = labels_.try_emplace(activity_index);
    if (!is_new) return entry->second;
    std::string& labels = entry->second;
    const auto add = [&](std::string_view key, std::string_view value) {
      const uint32_t key_text = text(key);
      add_label(labels, key_text, text(value));
    };
    const profile::Activity& activity = recording_.activities[activity_index];
    const profile::Thread& thread = recording_.threads[activity.thread];
    if (recording_.has_threads) {
      add("thread_name", thread.name);
      add("thread_id", std::to_string(thread.tid));
      add("process_name", recording_.processes[thread.process].name());
      add("process_id", std::to_string(recording_.processes[thread.process].pid));
    }
    if (recording_.has_times || !activity.wall_only) add("state", state_name(recording_, activity));
    if (activity.program_state != 0) add("program_state", program_state_name(recording_, activity));
    return labels;
  }

  void add_tags(uint32_t set) {
    for (; set != StackTree::kRoot; set = recording_.tag_sets.parent(set)) {
      const auto [entry, is_new] = tags_.try_emplace(recording_.tag_sets.frame(set));
      if (is_new) {
        const profile::Tag& tag = recording_.tags[entry->first];
        std::string key(recording_.texts[tag.key]);
        if (key.empty() || std::ranges::count(kOwnLabels, key) != 0) key.insert(0, "tag:");
        const uint32_t key_text = text(key);
        // pprof takes a label with no text for a number, and drops it.
        add_label(entry->second, key_text, text(tag.value == 0 ? "[empty]" : recording_.texts[tag.value]));
      }
      sample_ += entry->second;
    }
  }

  void encode_stack(uint32_t node) {
    std::vector<uint32_t> locations;
    for (; node != StackTree::kRoot; node = recording_.stacks.parent(node)) {
      used_[recording_.stacks.frame(node)] = true;
      locations.push_back(recording_.stacks.frame(node) + 1);
    }
    encoded_stack_.clear();
    pbf_writer(encoded_stack_).add_packed_uint32(SampleField::kLocations, locations.begin(), locations.end());
  }

  void write_sample(const profile::Row& row) {
    values_.clear();
    for (const auto& column : layout_.columns)
      values_.push_back(column.metric ? profile_.weight(row, *column.metric) : 0);
    if (std::ranges::max(values_) == 0) return;
    if (std::exchange(last_stack_, row.stack) != row.stack) encode_stack(row.stack);

    sample_ = labels_of(row.activity);
    add_tags(profile_.activity(row).tags);
    pbf_writer sample(sample_ += encoded_stack_);
    sample.add_packed_uint64(SampleField::kValues, values_.begin(), values_.end());
    pbf_writer(buffer_).add_message(ProfileField::kSample, sample_);
    pass_on();
  }

  // Processes load a binary at different places, so addresses are those in its file. The executable comes first.
  void write_mappings() {
    std::vector<uint64_t> limits(recording_.binaries.size());
    for (const profile::Location& location : recording_.locations) {
      if (location.binary != profile::kNone) {
        limits[location.binary] = std::max(limits[location.binary], location.address + 1);
      }
    }
    const std::string_view executable = recording_.processes.empty() ? "" : recording_.processes.front().executable;
    for (const bool executables : {true, false}) {
      for (uint32_t i = 0; i < limits.size(); ++i) {
        if ((recording_.binaries[i].paths.front() == executable) == executables) write_mapping(i, limits[i]);
      }
    }
  }

  void write_mapping(uint32_t index, uint64_t limit) {
    const profile::Binary& binary = recording_.binaries[index];
    pbf_writer out(buffer_);
    pbf_writer mapping(out, ProfileField::kMapping);
    mapping.add_uint32(MappingField::kId, index + 1);
    mapping.add_uint64(MappingField::kLimit, limit);
    mapping.add_uint32(MappingField::kFile, text(binary.paths.front()));
    mapping.add_uint32(MappingField::kBuildId, text(profile::to_hex(binary.build_id)));
    // Otherwise pprof would look for names of its own, in whatever is now at that path.
    for (const int field : {MappingField::kHasFunctions, MappingField::kHasFiles, MappingField::kHasLines,
                            MappingField::kHasInlineFrames}) {
      mapping.add_bool(field, true);
    }
  }

  // With no system name, pprof shows the name as it is.
  uint32_t function_id(const profile::Frame& frame) {
    const auto [entry, is_new] =
        functions_.try_emplace(profile::pack(frame.function, frame.file), functions_.size() + 1);
    if (is_new) {
      pbf_writer out(buffer_);
      pbf_writer function(out, ProfileField::kFunction);
      function.add_uint32(FunctionField::kId, entry->second);
      function.add_uint32(FunctionField::kName, text(profile_.functions()[frame.function].name));
      function.add_uint32(FunctionField::kFile, text(recording_.texts[frame.file]));
    }
    return entry->second;
  }

  void write_location(uint32_t index) {
    const profile::Location& location = recording_.instruction(index);
    std::string message;
    pbf_writer out(message);
    out.add_uint32(LocationField::kId, index + 1);
    if (location.binary != profile::kNone) out.add_uint32(LocationField::kMapping, location.binary + 1);
    out.add_uint64(LocationField::kAddress, location.address);
    for (const profile::Frame& frame : std::views::reverse(profile_.functions().at(index))) {
      pbf_writer line(out, LocationField::kLine);
      line.add_uint32(LineField::kFunction, function_id(frame));
      line.add_uint32(LineField::kLine, frame.line);
    }
    pbf_writer(buffer_).add_message(ProfileField::kLocation, message);
    pass_on();
  }

  const profile::Profile& profile_;
  const profile::Recording& recording_;
  const PprofLayout& layout_;
  GzipWriter gzip_;
  std::string buffer_;
  profile::TextTable strings_;
  std::vector<bool> used_;  // For each location.
  profile::NumberMap<uint32_t> functions_;
  profile::NumberMap<std::string> labels_;  // Encoded, for each activity.
  profile::NumberMap<std::string> tags_;    // Encoded, for each tag.
  uint32_t last_stack_ = StackTree::kRoot;
  std::string encoded_stack_;
  std::vector<uint64_t> values_;
  std::string sample_;
};

}  // namespace

// It has all the recording's metrics, with the profile's own as the default.
Notes write_pprof(const profile::Profile& profile, const Options& /*options*/, const Sink& sink) {
  const profile::Recording& recording = profile.recording();
  const auto column_of = [&](Metric metric) {
    const profile::MetricInfo& info = recording.info(metric);
    return PprofLayout::Column{metric, info.name, info.unit == "samples" ? "count" : info.unit};
  };
  PprofLayout layout{{},
                     column_of(recording.has_cpu_time() ? Metric::kCpu : recording.default_metric),
                     recording.session.interval_ns,
                     profile.metric_info().name};
  for (const Metric metric : recording.present_metrics()) layout.columns.push_back(column_of(metric));
  // Scrapers expect the count first.
  const auto count = std::ranges::find(layout.columns, Metric::kSamples, &PprofLayout::Column::metric);
  if (count != layout.columns.end()) std::rotate(layout.columns.begin(), count, count + 1);
  write_pprof_as(profile, layout, sink);
  return {};
}

void write_pprof_as(const profile::Profile& profile, const PprofLayout& layout, const Sink& sink) {
  PprofWriter(profile, layout, sink).write();
}

}  // namespace strobo::exports
