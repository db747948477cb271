// A thread's stack as it was while the thread was suspended, and the process as a walk of that sees it. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "recorder/process_space.h"
#include "recorder/system_tables.h"

namespace strobo::recorder {

struct StackCopy {
  unwind::Range range;  // Where it was.
  uint8_t* bytes = nullptr;

  size_t read(uint64_t address, void* out, size_t size) const {
    if (!range.contains(address)) return 0;
    size = std::min<uint64_t>(size, range.end - address);
    std::memcpy(out, bytes + (address - range.start), size);
    return size;
  }
};

// For a walk while the thread is still suspended. It asks the system for nothing but memory, so the walk ends at a
// module that no earlier one has met.
class KnownSpace final : public unwind::AddressSpace {
 public:
  KnownSpace(const StackCopy& copy, const ModuleTable& modules) : copy_(copy), modules_(modules) {}

  size_t read(uint64_t address, void* out, size_t size) override { return platform::read_memory(address, out, size); }
  size_t read_stack(uint64_t address, void* out, size_t size) override { return copy_.read(address, out, size); }
  bool find_module(uint64_t address, unwind::ModuleTables& module) override {
    return modules_.find_known(address, module) && still_loaded(module.id);
  }
  bool still_loaded(uint32_t id) override { return modules_.is_loaded(id); }

  // The caller is counted in `runtime_readers`.
  bool find_code(uint64_t address, unwind::ReportedCode& reported) override {
    const Code* code = code_map.find(address);
    if (code != nullptr) reported = code->unwinding;
    return code != nullptr;
  }
  bool step_code(uint64_t address, unwind::Registers& registers) override {
    return step_by_callback(address, view_of_thread(false), registers);
  }
  uint64_t signal_trampoline() const override { return recorder::signal_trampoline(); }

 private:
  const StackCopy& copy_;
  const ModuleTable& modules_;
};

}  // namespace strobo::recorder
