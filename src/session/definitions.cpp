#include "session/definitions.h"

#include <algorithm>

#include "format/runtimes.h"

namespace strobo::session {

using format::RecordKind;

void Definitions::observe(uint32_t process, const format::RawRecord& record, int64_t now) {
  Process& owner = processes_[process];
  owner.heard_at = now;
  const auto define = [&](uint32_t key, uint64_t version) {
    Definition& definition = owner.definitions[{record.kind, key}];
    if (version < definition.version) return;
    definition.version = version;
    definition.record.assign(record.whole.begin(), record.whole.end());
  };
  const auto end = [&](RecordKind kind, uint32_t key) {
    Definition& definition = owner.definitions[{kind, key}];
    definition.end_record.assign(record.whole.begin(), record.whole.end());
    definition.ended_at = now;
  };
  switch (record.kind) {
    case RecordKind::kProcess:
      define(0, 0);
      owner.pid = format::decode<format::Process>(record.body).value_or(format::Process{}).pid;
      check_in(process, *owner.pid);
      break;
    case RecordKind::kProcessEnd:
    case RecordKind::kSession:
      define(0, 0);
      if (owner.pid) check_in(process, *owner.pid);
      break;
    case RecordKind::kHealth:
      if (const auto health = format::decode<format::Health>(record.body)) define(0, health->time);
      break;
    case RecordKind::kThread:
      if (const auto thread = format::decode<format::Thread>(record.body)) define(thread->key, thread->named_at);
      break;
    case RecordKind::kThreadEnd:
      if (const auto thread = format::decode<format::ThreadEnd>(record.body)) end(RecordKind::kThread, thread->key);
      break;
    case RecordKind::kModule:
      if (const auto module = format::decode<format::Module>(record.body)) define(module->key, 0);
      break;
    case RecordKind::kModuleEnd:
      if (const auto module = format::decode<format::ModuleEnd>(record.body)) end(RecordKind::kModule, module->key);
      break;
    case RecordKind::kFunction:
      if (const auto function = format::decode<format::Function>(record.body)) define(function->key, 0);
      break;
    case RecordKind::kTraceState:
      if (const auto state = format::decode<format::TraceState>(record.body)) define(state->overflowed ? 1 : 0, 0);
      break;
    default:
      break;
  }
}

// Chunks come in any order, but a later image has a higher key.
void Definitions::check_in(uint32_t process, uint32_t pid) {
  uint32_t& latest = living_[pid];
  latest = std::max(latest, process);
  if (latest == process && processes_[process].definitions.contains({RecordKind::kProcessEnd, 0})) living_.erase(pid);
}

void Definitions::expire(int64_t now, const IsAlive& is_alive) {
  const auto is_silent = [&](const Process& process) { return now - process.heard_at > kAfterlife; };
  std::erase_if(living_,
                [&](const auto& entry) { return is_silent(processes_[entry.second]) && !is_alive(entry.first); });
  std::erase_if(processes_, [&](const auto& entry) {
    const auto& [key, process] = entry;
    const auto latest = process.pid ? living_.find(*process.pid) : living_.end();
    const bool lives = latest != living_.end() && latest->second == key;
    return key != format::kNoProcess && !lives && is_silent(process);
  });
  for (auto& [key, process] : processes_) {
    std::erase_if(process.definitions, [&](const auto& entry) {
      return entry.second.ended_at && now - *entry.second.ended_at > kAfterlife;
    });
  }
}

void Definitions::repeat(const std::function<void(uint32_t, format::Bytes)>& write) const {
  constexpr size_t kChunkSize = 64 << 10;
  for (const auto& [key, process] : processes_) {
    std::vector<uint8_t> records;
    for (const auto& [name, definition] : process.definitions) {
      records.insert(records.end(), definition.record.begin(), definition.record.end());
      records.insert(records.end(), definition.end_record.begin(), definition.end_record.end());
      if (records.size() > kChunkSize) write(key, std::exchange(records, {}));
    }
    write(key, records);
  }
}

void Definitions::keep_ages_of(const Definitions& other) {
  for (auto& [key, process] : processes_) {
    const auto theirs = other.processes_.find(key);
    if (theirs == other.processes_.end()) continue;
    process.heard_at = theirs->second.heard_at;
    for (auto& [name, definition] : process.definitions) {
      if (definition.ended_at) definition.ended_at = theirs->second.definitions.at(name).ended_at;
    }
  }
}

bool Definitions::any_process_lives(const IsAlive& is_alive) const {
  return std::ranges::any_of(living_, [&](const auto& entry) { return is_alive(entry.first); });
}

std::vector<uint32_t> Definitions::pids() const {
  std::vector<uint32_t> pids;
  pids.reserve(living_.size());
  for (const auto& [pid, key] : living_) pids.push_back(pid);
  return pids;
}

size_t Definitions::threads() const {
  size_t count = 0;
  for (const auto& [pid, key] : living_) {
    count += std::ranges::count_if(processes_.at(key).definitions, [](const auto& entry) {
      return entry.first.first == RecordKind::kThread && !entry.second.ended_at;
    });
  }
  return count;
}

}  // namespace strobo::session
