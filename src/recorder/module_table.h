// The modules that stacks have touched. Each is recorded when first met, from the handler if need be. SIGNAL-SAFE.
//
// Nothing watches the loader: a module that can be unloaded is checked against its fingerprint when a stack uses it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "platform/modules.h"
#include "recorder/output.h"
#include "unwind/address_space.h"

namespace strobo::recorder {

// Zeroed memory is an empty table.
class ModuleTable {
 public:
  enum class Result : uint8_t { kFound, kNone, kBusy };

  // Its module may have been unloaded since: ask still_loaded.
  bool find_known(uint64_t address, unwind::ModuleTables& module) const;

  // Asks the loader. kBusy if another thread is adding a module, or the record finds no room.
  Result add(uint64_t address, unwind::ModuleTables& module, const Output& output);

  // The second also records the module's end if it has gone.
  bool is_loaded(uint32_t id) const;
  bool still_loaded(uint32_t id, const Output& output);

  // The same for all, so that entries come free.
  void sweep(const Output& output);

  // Records the known modules again, for a sink that has just opened. Not for a handler: it waits for its turn.
  void replay(const Output& output, SinkMask sinks);

 private:
  static constexpr uint32_t kEntries = 2048;

  struct Details {
    unwind::ModuleTables tables;
    uint64_t fingerprint_address;
    uint64_t fingerprint_size;
    uint64_t fingerprint;
  };

  // Only the holder of `adding_` fills an entry, and only while its id is 0; anyone may clear the id. Readers load
  // the id before and after the rest, and ids do not recur, so they never accept a mixture.
  struct Entry {
    std::atomic<uint32_t> id;
    uint32_t uses;
    int64_t met_at;
    std::atomic<uint64_t> start, end;
  };
  using DetailWords = std::array<uint64_t, sizeof(Details) / sizeof(uint64_t)>;

  bool read(uint32_t id, Details& details) const;
  void retire(uint32_t id, const Output& output);
  Result add_locked(uint64_t address, unwind::ModuleTables& module, const Output& output);

  std::atomic<bool> adding_;
  std::atomic<uint32_t> entries_used_;
  std::array<Entry, kEntries> entries_;
  std::array<std::array<std::atomic<uint64_t>, std::tuple_size_v<DetailWords>>, kEntries> details_;
  platform::ModuleScratch scratch_;
};

}  // namespace strobo::recorder
