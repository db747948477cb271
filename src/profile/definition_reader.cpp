#include "profile/definition_reader.h"

#include <algorithm>
#include <map>

#include "format/codec.h"
#include "profile/name_records.h"

namespace strobo::profile {
namespace {

class DefinitionReader {
 public:
  explicit DefinitionReader(RecordingBuilder& builder) : builder_(builder), recording_(builder.recording()) {}

  void read(const BlockReader::Chunk& chunk) {
    if (chunk.segment != segment_) {
      segment_ = chunk.segment;
      name_texts_.assign(1, 0);
      named_binaries_.clear();
    }
    records_.spend(1);
    process_key_ = chunk.process;
    format::RecordReader records(chunk.records);
    while (const std::optional<format::RawRecord> record = records.next()) {
      records_.spend(1);
      if (record->kind == format::RecordKind::kSample) {
        process();
        ++result_.sample_count;
        result_.stack_bytes += record->whole.size();
      } else if (format::is_event(record->kind)) {
        process();
        if (record->kind != format::RecordKind::kCounter) result_.stack_bytes += record->whole.size();
      } else {
        dispatch<format::Session, format::SessionEnd, format::Process, format::ProcessEnd, format::Thread,
                 format::ThreadEnd, format::Module, format::ModuleEnd, format::Health, format::Notice, format::Horizon,
                 format::ClockShift, format::Function, format::Code, format::TraceState, NameText, NamedBinary,
                 NamedAddress, NamesEnd>(*record);
      }
    }
    if (records.failed()) ++recording_.file.damaged_records;
  }

  Definitions finish() {
    if (recording_.is_trace()) {
      recording_.metrics[static_cast<size_t>(Metric::kSamples)].present = false;
      recording_.metrics[static_cast<size_t>(Metric::kWall)].present =
          recording_.session.clock != format::TraceClock::kThreadCpu;
      builder_.metric(kCalls);
    }
    if (recording_.is_trace() ? recording_.session.clock == format::TraceClock::kWall
                              : recording_.session.mode == format::Mode::kStates) {
      recording_.metrics[static_cast<size_t>(Metric::kCpu)].present = false;
      recording_.default_metric = Metric::kWall;
    }
    for (Process& process : recording_.processes) process.horizon = std::max(process.horizon, result_.horizon);
    std::vector<std::vector<LoadedModule>> loaded(recording_.processes.size());
    for (const auto& [key, module] : modules_) {
      if (module.binary != kNone) loaded[key.first].push_back(module);
    }
    result_.modules.reserve(loaded.size());
    for (std::vector<LoadedModule>& modules : loaded) result_.modules.emplace_back(std::move(modules), builder_);
    result_.scripts.finish(builder_);
    return std::move(result_);
  }

 private:
  template <typename... Records>
  void dispatch(const format::RawRecord& raw) {
    const auto take = [&](const auto& record) {
      if (!record || !add(*record)) ++recording_.file.damaged_records;
    };
    ((raw.kind == Records::kKind ? take(format::decode<Records>(raw.body)) : void()), ...);
  }

  uint32_t process() {
    if (known_process_.second == kNone || known_process_.first != process_key_) {
      known_process_ = {process_key_, builder_.process(process_key_)};
    }
    return known_process_.second;
  }

  LoadedModule& module(uint32_t key) {
    const auto [entry, is_new] = modules_.try_emplace({process(), key});
    if (is_new) builder_.charge(2 * RecordingBuilder::kEntrySize);
    return entry->second;
  }

  // Each returns false for a record that makes no sense.
  bool add(const format::Session& session) {
    recording_.session = session;
    recording_.session.platform = builder_.keep(session.platform);
    recording_.session.writer = builder_.keep(session.writer);
    recording_.session.command = builder_.keep(session.command);
    recording_.session.features = builder_.keep(session.features.substr(0, kMaxNameSize));
    return true;
  }

  bool add(const format::SessionEnd& end) {
    recording_.end = end;
    return true;
  }

  bool add(const format::Process& record) {
    Process& entry = recording_.processes[process()];
    entry.start_time = record.time;
    entry.pid = record.pid;
    entry.parent_pid = record.parent_pid;
    entry.executable = builder_.keep(record.executable.substr(0, kMaxNameSize));
    entry.command = builder_.keep(record.command);
    return true;
  }

  bool add(const format::ProcessEnd& /*record*/) {
    recording_.processes[process()].exited = true;
    return true;
  }

  bool add(const format::Thread& record) {
    Thread& entry = recording_.threads[builder_.thread(process(), record.key)];
    if (record.named_at < entry.named_at) return true;
    entry.tid = record.tid;
    entry.is_main = record.is_main;
    entry.discovered = record.discovered;
    entry.start_time = record.time;
    entry.named_at = record.named_at;
    entry.name = builder_.keep(record.name.substr(0, kMaxNameSize));
    return true;
  }

  bool add(const format::ThreadEnd& record) {
    recording_.threads[builder_.thread(process(), record.key)].end_time = record.time;
    return true;
  }

  bool add(const format::Module& record) {
    if (record.start >= record.end) return false;
    LoadedModule& entry = module(record.key);
    entry.binary = builder_.binary(record.path, record.build_id, record.file_size, record.file_modified);
    entry.key = record.key;
    entry.start = record.start;
    entry.end = record.end;
    entry.bias = record.bias;
    entry.lifetime.from = record.time;
    return true;
  }

  bool add(const format::ModuleEnd& record) {
    uint64_t& until = module(record.key).lifetime.until;
    until = std::min(until, record.time);
    return true;
  }

  bool add(const format::Health& record) {
    format::Health& health = recording_.processes[process()].health;
    if (record.time >= health.time) health = record;
    return true;
  }

  bool add(const format::Notice& record) {
    const uint32_t text = builder_.text(record.text);
    if (notices_.try_emplace(text).second) recording_.notices.push_back(recording_.texts[text]);
    return true;
  }

  bool add(const format::Horizon& record) {
    uint64_t& horizon = process_key_ == format::kNoProcess ? result_.horizon : recording_.processes[process()].horizon;
    horizon = std::max(horizon, record.time);
    return true;
  }

  bool add(const format::ClockShift& record) {
    recording_.processes[process()].clock_shift = record.ns;
    return true;
  }

  bool add(const format::Function& record) { return result_.scripts.add(process(), record, builder_); }
  bool add(const format::Code& record) { return result_.scripts.add(process(), record, builder_); }

  bool add(const format::TraceState& record) {
    format::TraceState& trace = recording_.trace;
    trace.event_ps = std::max(trace.event_ps, record.event_ps);
    if (record.overflowed)
      trace.time = std::exchange(trace.overflowed, true) ? std::min(trace.time, record.time) : record.time;
    return true;
  }

  bool add(const NameText& record) {
    builder_.charge(4 * sizeof(uint32_t));
    name_texts_.push_back(builder_.text(record.text.substr(0, kMaxNameSize)));
    return true;
  }

  bool add(const NamedBinary& record) {
    builder_.charge(4 * sizeof(uint32_t));
    named_binaries_.push_back(builder_.binary(record.path, record.build_id, record.file_size, record.file_modified));
    Coverage& coverage = recording_.binaries[named_binaries_.back()].coverage;
    coverage = std::clamp(record.coverage, coverage, Coverage::kLines);
    return true;
  }

  bool add(const NamedAddress& record) {
    if (record.binary >= named_binaries_.size()) return false;
    std::vector<SourceFrame> frames;
    format::ByteReader in({reinterpret_cast<const uint8_t*>(record.frames.data()), record.frames.size()});
    while (!in.at_end()) {
      if (frames.size() == kMaxInlineDepth) throw LimitError("functions are inlined more than 256 deep");
      const uint64_t name = in.varint();
      const uint64_t file = in.varint();
      const uint64_t line = in.varint();
      if (in.failed() || name == 0 || std::max(name, file) >= name_texts_.size() || line > kNone) return false;
      frames.push_back({name_texts_[name], name_texts_[file], static_cast<uint32_t>(line)});
    }
    if (frames.empty()) return false;
    builder_.charge(frames.capacity() * sizeof(SourceFrame));
    Location& location = recording_.locations[builder_.location(named_binaries_[record.binary], record.address)];
    if (record.origin >= location.origin) {
      location.origin = record.origin;
      location.frames = std::move(frames);
    }
    return true;
  }

  bool add(const NamesEnd& record) {
    recording_.file.has_names = true;
    recording_.file.cut |= record.was_cut;
    return true;
  }

  RecordingBuilder& builder_;
  Recording& recording_;
  Definitions result_;
  Budget records_{kMaxRecords, "more than 500 million records"};
  uint32_t process_key_ = 0;
  std::pair<uint32_t, uint32_t> known_process_{0, kNone};          // A key and its index.
  std::map<std::pair<uint32_t, uint32_t>, LoadedModule> modules_;  // By process and key.
  NumberMap<bool> notices_;

  size_t segment_ = 0;
  std::vector<uint32_t> name_texts_;  // From the segment's numbers to the recording's, as is the next.
  std::vector<uint32_t> named_binaries_;
};

}  // namespace

Definitions read_definitions(const BlockReader& blocks, RecordingBuilder& builder) {
  DefinitionReader reader(builder);
  builder.recording().file.damaged_blocks =
      blocks.read_chunks([&](const BlockReader::Chunk& chunk) { reader.read(chunk); });
  return reader.finish();
}

}  // namespace strobo::profile
