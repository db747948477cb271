// A pprof Profile. Labels become tags, apart from those by which our own export says what a thread was doing.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <ranges>

#include "import/readers.h"
#include "profile/pprof_fields.h"
#include "profile/recording_builder.h"
#include "profile/text.h"

namespace strobo::imports {
namespace {

using profile::kNone;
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
using protozero::pbf_reader;
using protozero::pbf_wire_type;

[[noreturn]] void fail(const std::string& fault) { throw std::runtime_error("the pprof profile is damaged: " + fault); }

// The plain numbers of a message, by field.
std::array<uint64_t, 16> numbers_of(std::string_view message) {
  std::array<uint64_t, 16> numbers{};
  for (pbf_reader in(message.data(), message.size());
       in.next();) {  // NOLINT(bugprone-suspicious-stringview-data-usage)
    if (in.tag() < numbers.size() && in.wire_type() == pbf_wire_type::varint) {
      numbers[in.tag()] = in.get_uint64();
    } else {
      in.skip();
    }
  }
  return numbers;
}

template <typename Use>
void for_each_part(std::string_view message, uint32_t field, Use use) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  for (pbf_reader in(message.data(), message.size()); in.next(field, pbf_wire_type::length_delimited);) {
    const protozero::data_view part = in.get_view();
    use(std::string_view(part.data(), part.size()));
  }
}

// Packed or not.
void repeated_numbers(std::string_view message, uint32_t field, std::vector<uint64_t>& numbers) {
  numbers.clear();
  const auto add = [&](uint64_t number) {
    if (numbers.size() == profile::kMaxStackDepth)
      throw profile::LimitError("a sample has over 65,536 frames or values");
    numbers.push_back(number);
  };
  for (pbf_reader in(message.data(), message.size());
       in.next(field);) {  // NOLINT(bugprone-suspicious-stringview-data-usage)
    if (in.wire_type() == pbf_wire_type::varint) {
      add(in.get_uint64());
    } else if (in.wire_type() == pbf_wire_type::length_delimited) {
      for (const uint64_t number : in.get_packed_uint64()) add(number);
    } else {
      fail("a sample's numbers have the wrong type");
    }
  }
}

// Zero if the unit is not one of time.
uint64_t nanoseconds_in(std::string_view unit) {
  if (unit == "nanoseconds" || unit == "ns") return 1;
  if (unit == "microseconds" || unit == "us") return 1000;
  if (unit == "milliseconds" || unit == "ms") return 1'000'000;
  return unit == "seconds" || unit == "s" ? 1'000'000'000 : 0;
}

class PprofReader {
 public:
  PprofReader(std::string_view bytes, profile::Recording& recording)
      : bytes_(bytes), recording_(recording), builder_(recording) {}

  void read() {
    try {
      read_strings();
    } catch (const protozero::exception&) {
      if (strings_.empty()) throw unknown_format();
      throw;
    }
    if (strings_.empty() || strings_.front() != 0) throw unknown_format();
    recording_.has_threads = false;
    each(ProfileField::kSampleType, &PprofReader::add_metric);
    if (columns_.empty()) fail("it has no sample types");
    read_session();
    each(ProfileField::kMapping, &PprofReader::add_mapping);
    each(ProfileField::kFunction, &PprofReader::add_function);
    each(ProfileField::kLocation, &PprofReader::add_location);
    each(ProfileField::kSample, &PprofReader::add_sample);
  }

 private:
  struct Column {
    Metric metric;
    uint32_t name;
    uint64_t scale;
    profile::Budget sum = sum_budget();
  };

  struct Mapping {
    uint32_t binary = kNone;
    uint64_t bias = 0;
  };

  void each(uint32_t field, void (PprofReader::*add)(std::string_view)) {
    for_each_part(bytes_, field, [&](std::string_view message) { (this->*add)(message); });
  }

  void read_strings() {
    for_each_part(bytes_, ProfileField::kString, [&](std::string_view text) {
      builder_.charge(2 * sizeof(uint32_t));
      strings_.push_back(builder_.name(text));
    });
  }

  uint32_t text_id(uint64_t index) const {
    if (index >= strings_.size()) fail(fmt::format("it refers to string {}, and has {}", index, strings_.size()));
    return strings_[index];
  }
  std::string_view text(uint64_t index) const { return recording_.texts[text_id(index)]; }

  template <typename Value>
  const Value& find(const profile::NumberMap<Value>& table, uint64_t id, std::string_view kind) const {
    const auto found = table.find(id);
    if (found == table.end()) fail(fmt::format("it has no {} with the id {}", kind, id));
    return found->second;
  }

  // Our own three metrics are matched only if the unit agrees.
  void add_metric(std::string_view message) {
    if (recording_.metrics.size() == profile::kMaxMetrics) throw profile::LimitError("it has over 61 sample types");
    const auto fields = numbers_of(message);
    std::string name = profile::lower_case(text(fields[ValueTypeField::kType]));
    std::string unit = profile::lower_case(text(fields[ValueTypeField::kUnit]));
    const uint64_t scale = nanoseconds_in(unit);
    if (name.empty()) name = "value";
    if (scale != 0) unit = profile::kNanoseconds;
    if (name == "samples" && (unit == "count" || unit.empty())) unit = "samples";
    std::optional<Metric> metric = recording_.find_metric(name);
    while (metric && (recording_.has(*metric) || recording_.info(*metric).unit != unit)) {
      metric = recording_.find_metric(name += fmt::format("_{}", columns_.size() + 1));
    }
    if (!metric) {
      metric = static_cast<Metric>(recording_.metrics.size());
      recording_.metrics.push_back({builder_.keep(name), builder_.keep(unit)});
    }
    recording_.metrics[static_cast<size_t>(*metric)].present = true;
    columns_.push_back({*metric, text_id(fields[ValueTypeField::kType]), std::max<uint64_t>(scale, 1)});
  }

  void read_session() {
    const auto fields = numbers_of(bytes_);
    const auto chosen = std::ranges::find(columns_, text_id(fields[ProfileField::kDefaultSampleType]), &Column::name);
    recording_.default_metric = (chosen == columns_.end() ? columns_.back() : *chosen).metric;
    recording_.session.unix_time = fields[ProfileField::kTime];
    recording_.end_time = recording_.end->time = std::max<int64_t>(0, fields[ProfileField::kDuration]);
    for_each_part(bytes_, ProfileField::kPeriodType, [&](std::string_view type) {
      recording_.session.interval_ns =
          fields[ProfileField::kPeriod] * nanoseconds_in(text(numbers_of(type)[ValueTypeField::kUnit]));
    });
  }

  void add_mapping(std::string_view message) {
    const auto fields = numbers_of(message);
    builder_.charge(profile::RecordingBuilder::kEntrySize);
    Mapping& mapping = mappings_[fields[MappingField::kId]];
    const std::string_view path = text(fields[MappingField::kFile]);
    if (path.empty()) return;
    if (executable_.empty()) executable_ = path;
    mapping = {builder_.binary(path, text(fields[MappingField::kBuildId]), 0, 0),
               fields[MappingField::kStart] - fields[MappingField::kOffset]};
    recording_.binaries[mapping.binary].coverage = profile::Coverage::kSymbols;  // No more names can be had.
  }

  void add_function(std::string_view message) {
    const auto fields = numbers_of(message);
    const uint32_t name = text_id(fields[FunctionField::kName]);
    builder_.charge(profile::RecordingBuilder::kEntrySize);
    functions_[fields[FunctionField::kId]] = {name != 0 ? name : text_id(fields[FunctionField::kSystemName]),
                                              text_id(fields[FunctionField::kFile])};
  }

  // Addresses need not differ, so each location gets an entry of its own.
  void add_location(std::string_view message) {
    const auto fields = numbers_of(message);
    const auto found = mappings_.find(fields[LocationField::kMapping]);
    const Mapping mapping = found == mappings_.end() ? Mapping{} : found->second;
    profile::Location location{.binary = mapping.binary, .address = fields[LocationField::kAddress] - mapping.bias};
    for_each_part(message, LocationField::kLine, [&](std::string_view part) {
      if (location.frames.size() == profile::kMaxInlineDepth)
        throw profile::LimitError("functions are inlined more than 256 deep");
      const auto line = numbers_of(part);
      if (line[LineField::kFunction] == 0) return;
      profile::SourceFrame frame = find(functions_, line[LineField::kFunction], "function");
      frame.line = line[LineField::kLine] < kNone ? line[LineField::kLine] : 0;
      if (frame.name != 0) location.frames.push_back(frame);
    });
    std::ranges::reverse(location.frames);
    if (!location.frames.empty()) location.origin = profile::Origin::kSymbol;
    builder_.charge(profile::RecordingBuilder::kEntrySize + location.frames.capacity() * sizeof(profile::SourceFrame));
    locations_[fields[LocationField::kId]] = recording_.locations.size();
    recording_.locations.push_back(std::move(location));
  }

  uint32_t thread_of(std::map<std::string_view, std::string>& labels) {
    const auto take = [&](std::string_view key) {
      const auto entry = labels.extract(key);
      return entry ? builder_.name(entry.mapped()) : 0;
    };
    const auto number = [&](uint32_t id) {
      uint32_t value = 0;
      const std::string_view digits = recording_.texts[id];
      std::from_chars(digits.data(), digits.data() + digits.size(), value);
      return value;
    };
    const auto key_of = [&](uint32_t name, uint32_t id) {
      return keys_.try_emplace(profile::pack(name, id), keys_.size()).first->second;
    };
    const uint32_t process_name = take("process_name");
    const uint32_t pid = take("process_id");
    const uint32_t thread_name = take("thread_name");
    const uint32_t tid = take("thread_id");
    const uint32_t process = builder_.process(key_of(process_name, pid));
    recording_.processes[process].executable = process_name == 0 ? executable_ : recording_.texts[process_name];
    recording_.processes[process].pid = number(pid);
    const uint32_t index = builder_.thread(process, key_of(thread_name, tid));
    profile::Thread& thread = recording_.threads[index];
    thread.tid = number(tid);
    thread.is_main = pid != 0 && tid == pid;
    thread.name = thread_name != 0 ? recording_.texts[thread_name] : tid != 0 ? recording_.texts[tid] : "[all threads]";
    recording_.has_threads |= thread_name != 0 || tid != 0;
    return index;
  }

  // Another program's label "state" stays a tag.
  bool take_state(std::string_view state, profile::Activity& activity) {
    constexpr std::string_view kBlockedIn = "blocked: ";
    if (state == "unknown") return true;
    if (state != "running" && state != "runnable" && state != "blocked" && !state.starts_with(kBlockedIn)) return false;
    activity.wall_only = false;
    if (state == "running") return true;
    activity.state = state == "runnable" ? format::ThreadState::kRunnable : format::ThreadState::kBlocked;
    if (state.starts_with(kBlockedIn)) activity.wait = builder_.name(state.substr(kBlockedIn.size()));
    recording_.session.mode = format::Mode::kWall;
    return true;
  }

  profile::Activity activity_of(std::string_view sample) {
    std::map<std::string_view, std::string> labels;
    size_t count = 0;
    for_each_part(sample, SampleField::kLabel, [&](std::string_view part) {
      if (++count > profile::kMaxScopes) throw profile::LimitError("a sample has over 2,048 labels");
      const auto label = numbers_of(part);
      std::string& value = labels[text(label[LabelField::kKey])];
      if (!value.empty()) value += ',';
      value += label[LabelField::kText] != 0 ? std::string(text(label[LabelField::kText]))
                                             : std::to_string(static_cast<int64_t>(label[LabelField::kNumber]));
      builder_.work(1 + value.size() / 256);
    });
    profile::Activity activity{.thread = thread_of(labels), .has_own_stack = true, .wall_only = true};
    const bool is_ours = labels.contains("state") && recording_.threads[activity.thread].tid != 0 &&
                         take_state(labels["state"], activity);
    if (is_ours) labels.erase("state");
    if (const auto entry = labels.extract("program_state")) activity.program_state = builder_.name(entry.mapped());
    for (const auto& [key, value] : labels)
      activity.tags = builder_.tag_set(activity.tags, {builder_.name(key), builder_.name(value)});
    return activity;
  }

  void add_sample(std::string_view message) {
    builder_.allow_work(message.size());
    repeated_numbers(message, SampleField::kLocations, numbers_);
    uint32_t stack = StackTree::kRoot;
    for (const uint64_t id : std::views::reverse(numbers_))
      stack = recording_.stacks.child(stack, find(locations_, id, "location"));
    if (stack == StackTree::kRoot) stack = recording_.stacks.child(stack, profile::kNoStack);

    repeated_numbers(message, SampleField::kValues, numbers_);
    if (numbers_.size() != columns_.size())
      fail(fmt::format("a sample has {} values, for {} sample types", numbers_.size(), columns_.size()));
    profile::Activity activity = activity_of(message);
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (static_cast<int64_t>(numbers_[i]) < 0) {
        throw std::runtime_error(
            "it has negative values, as in a difference of two profiles; give strobo diff the two files");
      }
      if (numbers_[i] == 0) continue;
      const uint64_t value =
          numbers_[i] > ~uint64_t{0} / columns_[i].scale ? ~uint64_t{0} : numbers_[i] * columns_[i].scale;
      columns_[i].sum.spend(value);
      activity.metric = columns_[i].metric;
      amounts_.spend(sizeof(profile::Amount));
      recording_.amounts.push_back({.value = value, .activity = builder_.activity(activity), .stack = stack});
    }
  }

  std::string_view bytes_;
  profile::Recording& recording_;
  profile::RecordingBuilder builder_;
  profile::Budget amounts_{profile::kMaxMarkerBytes, "its values would take over 1 GiB"};
  std::vector<uint32_t> strings_;  // In Recording::texts.
  std::vector<Column> columns_;
  std::string_view executable_;
  profile::NumberMap<Mapping> mappings_;  // By id, as are the next two.
  profile::NumberMap<profile::SourceFrame> functions_;
  profile::NumberMap<uint32_t> locations_;
  profile::NumberMap<uint32_t> keys_;  // One number for a name and an id.
  std::vector<uint64_t> numbers_;
};

}  // namespace

void read_pprof(std::string_view bytes, profile::Recording& recording) try {
  PprofReader(bytes, recording).read();
} catch (const protozero::exception& error) {
  fail(fmt::format("it was cut short, or is not valid protobuf ({})", error.what()));
}

}  // namespace strobo::imports
