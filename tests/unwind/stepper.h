// Walks the stack at every instruction, and compares it with libgcc's and with a record of the calls and returns that
// ran. The record also covers code without tables, where libgcc stops.
#pragma once

#include <gtest/gtest.h>
#include <sys/auxv.h>
#include <unwind.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "unwind/live_process.h"
#include "unwind/owned_walker.h"
#include "unwind/single_stepping.h"
#include "unwind/transfer.h"

namespace strobo::unwind {

// Root first. The handler must not allocate, so each has its room beforehand.
struct Stack : std::vector<uint64_t> {
  Stack() { reserve(256); }
};

class Stepper {
 public:
  // libgcc's own lazy binding must not happen in the middle of the program's.
  Stepper() { ask_libgcc(0); }

  template <typename Function>
  void run(Function function) {
    parent_.last_pc = 0;
    SingleStepping::start();
    function();
    SingleStepping::stop();
  }

  LiveProcess process;
  // Gets the registers and the right stack at each step.
  std::function<void(const Registers&, const Stack&)> also_check;
  bool tables_are_wrong = false;  // libgcc would fault on them.
  size_t steps = 0, asked_libgcc = 0, agreed_with_libgcc = 0, wrong = 0, cut = 0;

  std::string first_fault() const {
    std::ostringstream text;
    for (const Stack* stack : {&fault_expected_, &fault_found_}) {
      text << (stack == &fault_found_ ? "\nfound:" : "expected:");
      for (const uint64_t address : *stack) {
        Dl_info info{};
        dladdr(reinterpret_cast<void*>(address), &info);
        text << "\n  " << (info.dli_fname != nullptr ? info.dli_fname : "") << "+0x" << std::hex
             << address - reinterpret_cast<uint64_t>(info.dli_fbase);
      }
    }
    return text.str();
  }

 private:
  struct History {
    Stack callers;
    uint64_t last_pc = 0, last_sp = 0;
  };

  // False if libgcc does not reach the root.
  bool ask_libgcc(uint64_t pc) {
    libgcc_.clear();
    const auto add = [](_Unwind_Context* context, void* argument) {
      auto& stack = *static_cast<Stack*>(argument);
      int interrupted = 0;
      const uint64_t address = _Unwind_GetIPInfo(context, &interrupted);
      if (interrupted != 0) ++stack.back();  // A signal trampoline follows no call.
      stack.push_back(interrupted != 0 || address == 0 ? address : address - 1);
      return stack.size() < stack.capacity() ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(add, &libgcc_);
    if (libgcc_.back() != 0) return false;
    libgcc_.pop_back();
    libgcc_.erase(libgcc_.begin(), std::ranges::find(libgcc_, pc));
    std::ranges::reverse(libgcc_);
    return !libgcc_.empty();
  }

  // On arm64, the dynamic linker's tables for lazy binding are wrong, PLTs have none, and libgcc may never come back
  // from a signal trampoline that was itself interrupted.
  bool misleads_libgcc(uint64_t pc) {
    ModuleTables loader;
    if (!kHasLink || !process.find_module(getauxval(AT_BASE), loader)) return false;
    const auto in_loader = [&](uint64_t address) { return loader.code.contains(address); };
    return in_loader(pc) || std::ranges::any_of(expected_, in_loader) ||
           _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(pc + 1)) == nullptr;
  }

  void follow(History& history, const Registers& registers, bool libgcc_is_whole) {
    const Transfer transfer = history.last_pc == 0 ? Transfer{Transfer::kSystemCall}
                                                   : transfer_by(history.last_pc, history.last_sp, registers);
    // A system call can change the whole stack.
    const bool asks_libgcc = transfer.kind == Transfer::kSystemCall && libgcc_is_whole;
    if (asks_libgcc) history.callers.assign(libgcc_.begin(), libgcc_.end() - 1);
    if (transfer.kind == Transfer::kReturn) history.callers.pop_back();
    if (transfer.kind == Transfer::kCall) history.callers.push_back(transfer.return_address - 1);
    history.last_pc = registers.values[Registers::kPc];
    history.last_sp = registers.values[Registers::kSp];
  }

  void check(const ucontext_t& context) {
    const Registers registers = registers_of(context);
    const uint64_t pc = registers.values[Registers::kPc], sp = registers.values[Registers::kSp];
    const bool in_child = getpid() != pid_;
    if (kHasLink && in_child) return;  // libgcc would take the parent's x30 for the child's.
    const bool asks = parent_.last_pc == 0 || (!tables_are_wrong && !misleads_libgcc(pc));
    asked_libgcc += asks ? 1 : 0;
    const bool libgcc_is_whole = asks && ask_libgcc(pc);
    if (!in_child) {
      child_.callers.clear();
      child_.last_pc = 0;
    }
    History& history = in_child ? child_ : parent_;
    follow(history, registers, libgcc_is_whole);
    expected_.assign(history.callers.begin(), history.callers.end());
    expected_.push_back(pc);

    const Range mapped = stack_.contains(sp) ? Range{sp - 128, stack_.end} : Range{};
    judge(in_place_.walk({.registers = registers, .mapped_stack = mapped, .own_thread = true}, process));
    judge(from_outside_.walk({.registers = registers}, process));
    if (also_check) also_check(registers, expected_);
    ++steps;
    if (libgcc_is_whole && libgcc_ == expected_) ++agreed_with_libgcc;
  }

  void judge(const Walk& walk) {
    if (walk.end == WalkEnd::kRoot && std::ranges::equal(walk.frames, expected_)) return;
    const bool is_inner_part = walk.end != WalkEnd::kRoot && walk.frames.size() <= expected_.size() &&
                               std::equal(walk.frames.rbegin(), walk.frames.rend(), expected_.rbegin());
    if (wrong == 0 && (cut == 0 || !is_inner_part)) {
      fault_expected_.assign(expected_.begin(), expected_.end());
      fault_found_.assign(walk.frames.begin(), walk.frames.end());
    }
    ++(is_inner_part ? cut : wrong);
  }

  SingleStepping stepping_{[this](const ucontext_t& context) { check(context); }};
  const pid_t pid_ = getpid();
  const Range stack_ = stack_of_this_thread();
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
  OwnedWalker in_place_{*cache_}, from_outside_{*cache_};
  History parent_, child_;
  Stack libgcc_, expected_, fault_expected_, fault_found_;
};

inline void expect_all_whole(const Stepper& stepper, size_t least_steps) {
  EXPECT_GE(stepper.steps, least_steps);
  EXPECT_EQ(stepper.wrong + stepper.cut, 0U)
      << stepper.wrong << " wrong and " << stepper.cut << " cut in " << stepper.steps << " steps\n"
      << stepper.first_fault();
}

}  // namespace strobo::unwind
