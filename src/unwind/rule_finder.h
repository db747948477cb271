// Gives the rule for an address: from the cache, the tables or the code, in that order. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "unwind/address_space.h"
#include "unwind/lookup.h"
#include "unwind/registers.h"
#include "unwind/rule.h"
#include "unwind/rule_cache.h"
#include "unwind/stack_reader.h"
#include "unwind/walk_end.h"

namespace strobo::unwind {

struct LeafCaller {
  uint64_t pc = 0;  // A return address from the leaf, but perhaps not the one in use; 0 if none was found.
  uint64_t function = 0;
};

// One for each walker, which calls `begin` before anything else in a walk.
class RuleFinder {
 public:
  explicit RuleFinder(RuleCache& cache) : cache_(cache) {}

  // The module that holds `pinned_address` cannot be unloaded during this walk; 0 for none.
  void begin(AddressSpace& space, uint64_t pinned_address) {
    in_.space = &space;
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
    if (!in_.space->still_loaded(module)) return false;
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
  // fp - sp; empty if that varies, or the function keeps no frame pointer.
  std::optional<int32_t> size_below_fp(uint64_t pc, AddressKind kind, Rule rule);

  // One step on all the registers, by the tables alone. `kind` becomes that of the caller's address.
  StepResult step_by_tables(Registers& registers, AddressKind& kind, StackReader& stack);

  // Whether a return address of 0 marks the root in the code at `address`, as it does on Windows and macOS.
  bool ends_stacks_with_zero(uint64_t address);

  // x86-64 only: whether a return address is at `sp`.
  bool may_have_no_frame(uint64_t sp, StackReader& stack);

  // arm64 only: for a function whose return address is in x30, which is not known. `sp` is the caller's.
  LeafCaller find_leaf_caller(uint64_t leaf_pc, uint64_t sp, StackReader& stack);

  // The function that the tables have around `entry`, or else the likely extent of one that starts there.
  Range function_at(uint64_t entry);

 private:
  Rule find_uncached(uint64_t pc, AddressKind kind);
  void open(uint64_t address);
  Search find_entry(uint64_t address);
  uint64_t cache_key(uint64_t pc);
  Rule frame_rule(uint64_t pc, AddressKind kind);
  Rule reported_rule(uint64_t pc, AddressKind kind);
  Rule described_rule(uint64_t address);  // By the entry that was found last.

  // Each processor has its own of these.
  Rule rule_of_code(uint64_t pc, AddressKind kind);     // For code that no runtime has reported.
  Rule rule_by_method(uint64_t pc, AddressKind kind);   // For kFramePointer and kFrameSize.
  Rule rule_from_dwarf(uint64_t pc, AddressKind kind);  // By the entry that was found last, as is the next.
  bool tables_follow_opening(uint64_t address);
  Rule rule_from_code(uint64_t pc, AddressKind kind);
  Range function_from_code(uint64_t entry);
  bool can_jump_out(Range function);
  void correct_row(CfiRow& row, uint64_t address, AddressKind kind);

  RuleCache& cache_;
  uint64_t pinned_address_ = 0;
  size_t lookups_ = 0;
  uint32_t loaded_module_ = 0;  // The last one found to be still loaded.

  bool is_open_ = false;  // Whether `in_` is open on a module's code.
  ReportedCode reported_;
  Lookup in_;
};

}  // namespace strobo::unwind
