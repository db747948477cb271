// Gives the rule for an address: from the cache, the tables or the code, in that order. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <cstdint>

#include "unwind/address_space.h"
#include "unwind/cfi.h"
#include "unwind/eh_frame.h"
#include "unwind/module_reader.h"
#include "unwind/registers.h"
#include "unwind/rule.h"
#include "unwind/rule_cache.h"
#include "unwind/stack_reader.h"
#include "unwind/walk_end.h"
#include "unwind/x86_tracer.h"

namespace strobo::unwind {

// One for each walker, which calls `begin` before anything else in a walk.
class RuleFinder {
 public:
  explicit RuleFinder(RuleCache& cache) : cache_(cache) {}

  // The module that holds `pinned_address` cannot be unloaded during this walk; 0 for none.
  void begin(AddressSpace& space, uint64_t pinned_address) {
    space_ = &space;
    pinned_address_ = pinned_address;
    is_open_ = false;
    lookups_ = 0;
    loaded_module_ = 0;
  }

  // How often the cache did not suffice, since `begin`.
  size_t lookups() const { return lookups_; }

  uint32_t last_loaded_module() const { return loaded_module_; }

  bool still_loaded(uint32_t module) {
    if (module == 0 || module == loaded_module_) return true;
    if (!space_->still_loaded(module)) return false;
    loaded_module_ = module;
    return true;
  }

  Rule find(uint64_t pc, AddressKind kind) {
    Rule rule;
    return pc != 0 && cache_.find(pc, kind, rule) && still_loaded(rule.module) ? rule : find_uncached(pc, kind);
  }

  // The next two are costly and seldom needed. They take the rule that was found for `pc`, and cache their answer.

  // Whether the function called before `pc` may have handed its frame on to other code.
  bool callee_can_jump_out(uint64_t pc, Rule& rule);
  // CFA - sp for a rule of kind kFromFp; negative if that varies.
  int32_t frame_size(uint64_t pc, AddressKind kind, Rule rule);

  // One step on all the registers, by the tables alone. `kind` becomes that of the caller's address.
  StepResult step_by_tables(Registers& registers, AddressKind& kind, StackReader& stack);

  bool follows_call(uint64_t pc);

  // The function that the tables have around `entry`, or else the likely extent of one that starts there.
  Range function_at(uint64_t entry);

 private:
  Rule find_uncached(uint64_t pc, AddressKind kind);
  void open(uint64_t address);
  Search find_entry(uint64_t address);
  uint64_t cache_key(uint64_t pc);
  Rule frame_rule(uint64_t pc, AddressKind kind);
  Rule reported_rule(uint64_t pc, AddressKind kind);
  Rule return_rule(uint64_t pc);
  // The next two are about the entry that was found last.
  Rule described_rule(uint64_t address);
  bool tables_follow_opening(uint64_t address);
  Rule rule_from_code(uint64_t pc, AddressKind kind);

  RuleCache& cache_;
  AddressSpace* space_ = nullptr;
  uint64_t pinned_address_ = 0;
  size_t lookups_ = 0;
  uint32_t loaded_module_ = 0;  // The last one found to be still loaded.

  // What the readers are open on. An id of 0 stands for all that is outside any module: generated code, or no code.
  bool is_open_ = false;
  ModuleTables module_;
  ReportedCode reported_;
  Fde fde_;
  ModuleReader tables_, code_;
  CfiInterpreter interpreter_;
  x86::Tracer tracer_;
};

}  // namespace strobo::unwind
