// This process, as the unwinder sees it during one walk. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "format/sample.h"
#include "platform/clock.h"
#include "platform/known_runtimes.h"
#include "platform/memory.h"
#include "recorder/code_map.h"
#include "recorder/module_table.h"
#include "recorder/output.h"
#include "recorder/readers.h"
#include "recorder/system_tables.h"
#include "recorder/weaver.h"
#include "unwind/address_space.h"
#include "unwind/walker.h"

namespace strobo::recorder {

// As unwind::AddressSpace::step_code, for one who is counted in `runtime_readers`.
inline bool step_by_callback(uint64_t address, const strobo_view& view, unwind::Registers& registers) {
  using unwind::Registers;
  const Code* code = code_map.find(address);
  strobo_registers few{registers.values[Registers::kPc], registers.values[Registers::kSp],
                       registers.has(Registers::kFp) ? registers.values[Registers::kFp] : 0};
  if (code == nullptr || code->unwind == nullptr || code->unwind(code->context, &view, &few) == 0) return false;
  registers.known = 0;
  registers.set(Registers::kPc, few.pc);
  registers.set(Registers::kSp, few.sp);
  if (few.fp != 0) registers.set(Registers::kFp, few.fp);
  return true;
}

class ProcessSpace final : public unwind::AddressSpace {
 public:
  ProcessSpace(ModuleTable& modules, const Output& output) : modules_(modules), output_(output) {}

  // For a walk from outside: the thread's stack is good only while its CPU clock stands at `cpu`.
  void require_still(platform::ThreadId thread, int64_t cpu) {
    still_thread_ = thread;
    still_cpu_ = cpu;
  }

  // The walk could not be done properly, and its result must not be used.
  bool spoiled() const { return spoiled_; }

  // How often the kernel was asked for a piece of the stack, which is most of the cost on a fiber with large frames.
  size_t stack_copies() const { return stack_copies_; }

  size_t read(uint64_t address, void* out, size_t size) override { return platform::read_memory(address, out, size); }

  size_t read_stack(uint64_t address, void* out, size_t size) override {
    ++stack_copies_;
    const size_t copied = platform::read_memory(address, out, size);
    if (still_thread_ == 0 || platform::cpu_time(still_thread_) == still_cpu_) return copied;
    spoiled_ = true;
    return 0;
  }

  bool find_module(uint64_t address, unwind::ModuleTables& module) override {
    if (modules_.find_known(address, module) && (module.permanent || still_loaded(module.id))) return true;
    const ModuleTable::Result result = modules_.add(address, module, output_);
    spoiled_ |= result == ModuleTable::Result::kBusy;
    return result == ModuleTable::Result::kFound;
  }

  bool find_code(uint64_t address, unwind::ReportedCode& reported) override {
    if (code_map.is_empty()) return false;
    if (!reading_) reading_.emplace(runtime_readers);
    const Code* code = code_map.find(address);
    if (code != nullptr) reported = code->unwinding;
    return code != nullptr;
  }

  bool step_code(uint64_t address, unwind::Registers& registers) override {
    return step_by_callback(address, view_of_thread(still_thread_ == 0), registers);
  }

  bool trusts_frame_pointers() const override { return platform::generated_code_keeps_frame_pointers; }

  void find_registered(uint64_t address, unwind::ModuleTables& tables) override {
    find_registered_tables(address, tables);
  }
  uint64_t signal_trampoline() const override { return recorder::signal_trampoline(); }

  bool still_loaded(uint32_t id) override {
    if (std::ranges::find(checked_, id) != checked_.end()) return true;
    if (!modules_.still_loaded(id, output_)) return false;
    checked_[next_checked_++ % checked_.size()] = id;
    return true;
  }

 private:
  ModuleTable& modules_;
  const Output& output_;
  std::optional<Readers::Reading> reading_;
  platform::ThreadId still_thread_ = 0;
  int64_t still_cpu_ = 0;
  size_t stack_copies_ = 0;
  bool spoiled_ = false;
  uint8_t next_checked_ = 0;
  std::array<uint32_t, 16> checked_{};
};

static_assert(unwind::kOmittedFrames == format::kOmittedFrames);

constexpr format::StackEnd stack_end_of(unwind::WalkEnd end) {
  switch (end) {
    case unwind::WalkEnd::kRoot:
      return format::StackEnd::kWhole;
    case unwind::WalkEnd::kNoUnwindInfo:
      return format::StackEnd::kNoUnwindInfo;
    case unwind::WalkEnd::kUnreadable:
      return format::StackEnd::kUnreadable;
    case unwind::WalkEnd::kBadReturnAddress:
      return format::StackEnd::kBadReturnAddress;
    case unwind::WalkEnd::kUnknownRegister:
      return format::StackEnd::kUnknownRegister;
    case unwind::WalkEnd::kTooDeep:
      break;
  }
  return format::StackEnd::kTooDeep;
}

}  // namespace strobo::recorder
