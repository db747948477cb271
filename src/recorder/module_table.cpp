// SIGNAL-SAFE.
#include "recorder/module_table.h"

#include <bit>
#include <cstring>
#include <optional>

#include "platform/clock.h"
#include "platform/memory.h"
#include "recorder/system_tables.h"

namespace strobo::recorder {
namespace {

std::optional<uint64_t> fingerprint_of(uint64_t address, size_t size) {
  std::array<uint8_t, platform::kMaxFingerprintSize> bytes{};
  if (size > bytes.size() || platform::read_memory(address, bytes.data(), size) != size) return std::nullopt;
  constexpr uint64_t kFnvBasis = 0xcbf29ce484222325, kFnvPrime = 0x100000001b3;
  uint64_t hash = kFnvBasis;
  for (size_t i = 0; i < size; ++i) hash = (hash ^ bytes[i]) * kFnvPrime;
  return hash;
}

bool record(const Output& output, SinkMask sinks, uint32_t id, int64_t time, const platform::LoadedModule& module) {
  bool written = true;
  for (const size_t index : Sinks(sinks)) {
    const std::string_view path = output[index].is_private() ? platform::impersonal_path(module.path) : module.path;
    written &= output.write(sink_bit(index),
                            format::Module{id, static_cast<uint64_t>(time), module.start, module.end, module.bias, path,
                                           module.build_id, module.file_size, module.file_modified});
  }
  return written;
}

}  // namespace

bool ModuleTable::read(uint32_t id, Details& details) const {
  const Entry& entry = entries_[id % kEntries];
  if (entry.id.load(std::memory_order_acquire) != id) return false;
  DetailWords words{};
  for (size_t i = 0; i < words.size(); ++i) words[i] = details_[id % kEntries][i].load(std::memory_order_acquire);
  details = std::bit_cast<Details>(words);
  return entry.id.load(std::memory_order_relaxed) == id;
}

bool ModuleTable::find_known(uint64_t address, unwind::ModuleTables& module) const {
  for (const Entry& entry : std::span(entries_).first(entries_used_.load(std::memory_order_acquire))) {
    const uint32_t id = entry.id.load(std::memory_order_acquire);
    const unwind::Range range{entry.start.load(std::memory_order_acquire), entry.end.load(std::memory_order_acquire)};
    Details details{};
    if (id != 0 && range.contains(address) && read(id, details)) {
      module = details.tables;
      return true;
    }
  }
  return false;
}

bool ModuleTable::is_loaded(uint32_t id) const {
  Details details{};
  return read(id, details) &&
         (details.tables.permanent ||
          fingerprint_of(details.fingerprint_address, details.fingerprint_size) == details.fingerprint);
}

bool ModuleTable::still_loaded(uint32_t id, const Output& output) {
  if (is_loaded(id)) return true;
  retire(id, output);
  return false;
}

void ModuleTable::sweep(const Output& output) {
  for (const Entry& entry : std::span(entries_).first(entries_used_.load(std::memory_order_acquire))) {
    if (const uint32_t id = entry.id.load(std::memory_order_relaxed); id != 0) still_loaded(id, output);
  }
}

// Whoever adds a module afterwards finds the sink open.
void ModuleTable::replay(const Output& output, SinkMask sinks) {
  for (const std::atomic<uint32_t> pause{0}; adding_.exchange(true, std::memory_order_acquire);) {
    platform::wait_while(pause, 0, platform::now() + 50 * platform::kMicrosecond);
  }
  for (const Entry& entry : std::span(entries_).first(entries_used_.load(std::memory_order_relaxed))) {
    const uint32_t id = entry.id.load();
    if (id == 0) continue;
    platform::LoadedModule loaded;
    if (!platform::describe_module(entry.start.load(), scratch_, loaded) || !still_loaded(id, output) ||
        !record(output, sinks, id, entry.met_at, loaded)) {
      retire(id, output);
    }
  }
  adding_.store(false, std::memory_order_release);
}

// A sample's time is read after its walk, so one that saw the module just before it went may be a little later.
void ModuleTable::retire(uint32_t id, const Output& output) {
  uint32_t expected = id;
  if (!entries_[id % kEntries].id.compare_exchange_strong(expected, 0)) return;
  output.write(output.open(), format::ModuleEnd{id, static_cast<uint64_t>(platform::now())});
}

ModuleTable::Result ModuleTable::add(uint64_t address, unwind::ModuleTables& module, const Output& output) {
  if (!platform::has_module_at(address)) return Result::kNone;
  if (adding_.exchange(true, std::memory_order_acquire)) return Result::kBusy;
  const Result result = find_known(address, module) ? Result::kFound : add_locked(address, module, output);
  adding_.store(false, std::memory_order_release);
  return result;
}

ModuleTable::Result ModuleTable::add_locked(uint64_t address, unwind::ModuleTables& module, const Output& output) {
  platform::LoadedModule loaded;
  if (!platform::describe_module(address, scratch_, loaded)) return Result::kNone;
  const std::optional<uint64_t> fingerprint = fingerprint_of(loaded.fingerprint_address, loaded.fingerprint_size);
  if (!fingerprint) return Result::kNone;

  const uint32_t used = entries_used_.load(std::memory_order_relaxed);
  uint32_t index = used;
  for (uint32_t i = 0; i < used; ++i) {
    const Entry& other = entries_[i];
    const uint32_t other_id = other.id.load();
    if (other_id != 0 && other.start.load() < loaded.end && loaded.start < other.end.load()) retire(other_id, output);
    if (other.id.load() == 0 && (index == used || other.uses < entries_[index].uses)) index = i;
  }
  if (index == kEntries) {
    output.notice(Topic::kModules, "Stacks touched more than 2,048 loaded libraries; those in the rest are cut.");
    return Result::kNone;
  }

  Entry& entry = entries_[index];
  const uint32_t id = ++entry.uses * kEntries + index;
  entry.met_at = platform::now();
  if (!record(output, output.open(), id, entry.met_at, loaded)) return Result::kBusy;
  module = {.id = id,
            .permanent = loaded.permanent,
            .code = {loaded.code_start, loaded.code_end},
            .tables = {loaded.tables_start, loaded.tables_end}};
  add_system_tables(loaded, module);
  const Details details{module, loaded.fingerprint_address, loaded.fingerprint_size, *fingerprint};
  DetailWords words{};
  std::memcpy(words.data(), &details, sizeof details);
  for (size_t i = 0; i < words.size(); ++i) details_[index][i].store(words[i], std::memory_order_release);
  entry.start.store(loaded.start, std::memory_order_release);
  entry.end.store(loaded.end, std::memory_order_release);
  entry.id.store(id, std::memory_order_release);
  if (index == used) entries_used_.store(used + 1, std::memory_order_release);
  return Result::kFound;
}

}  // namespace strobo::recorder
