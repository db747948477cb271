// Suspends a thread, copies what a sample needs, and resumes it. The copy is unwound afterwards.
//
// All that runs in between is in snapshot_copy.cpp. It is SIGNAL-SAFE, since the thread may hold any lock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "platform/suspension.h"
#include "recorder/core.h"
#include "recorder/suspension/stack_copy.h"

namespace strobo::recorder {

// For one thread at a time, which is not the one that it suspends.
class Snapshot {
 public:
  explicit Snapshot(Core& core) : core_(core) {}
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot() { release(); }

  struct Wanted {
    bool stack = true;
    // For labels, states and scripts, these three.
    Annotations* annotations = nullptr;
    Weaver* weaver = nullptr;
    unwind::Walker* spare_walker = nullptr;
  };
  // False if the thread could not be suspended or read, or there is no memory.
  bool take(const platform::ThreadHandle& thread, const Wanted& wanted);

  const unwind::Registers& registers() const { return registers_; }
  const StackCopy& stack() const { return stack_; }
  const strobo_scope_stack* scopes() const { return has_scopes_ ? &scopes_ : nullptr; }
  const Weaver::Scripts& scripts() const { return scripts_; }
  bool was_suspended() const { return was_suspended_; }  // By the program, or a debugger.
  int64_t taken_at() const { return taken_at_; }
  int64_t pause() const { return pause_; }

  struct Walked {
    unwind::Walk walk;
    bool is_spoiled = false;
    bool has_passing_code = false;  // Some of it can be unloaded or replaced.
  };
  Walked walk(unwind::Walker& walker) const;

  // Whether code has gone since, so that an address may by now be another function's.
  bool has_code_gone() const { return code_gone() != code_gone_; }

  // Gives back the memory for the stack.
  void release();

 private:
  static uint64_t code_gone() { return platform::modules_unloaded() + code_map.removals(); }
  bool reserve(size_t size);
  bool copy_while_suspended(const platform::ThreadHandle& thread, const Wanted& wanted);
  void ask_scripts(const strobo_fiber& fiber, const Wanted& wanted);

  Core& core_;
  unwind::Registers registers_;
  StackCopy stack_;
  size_t capacity_ = 0;
  size_t size_wanted_ = 0;
  Weaver::Scripts scripts_;
  uint64_t code_gone_ = 0;
  int64_t taken_at_ = 0, pause_ = 0;
  bool was_suspended_ = false;
  bool has_scopes_ = false;
  strobo_scope_stack scopes_;  // Left untouched until used.
};

}  // namespace strobo::recorder
