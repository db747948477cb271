// The steps in a thread's life that both the thread itself and the helper can take. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "recorder/core.h"

namespace strobo::recorder {

struct ThreadOrigin {
  platform::ThreadId id = 0;
  platform::ThreadName name;
  platform::StackBounds stack;
  bool discovered = false;
  int64_t cpu_accounted = 0;
};

// Under Core::membership. Gives the thread a slot, and records it in the sinks that select it. It is not yet armed.
Thread* enrol_thread(Core& core, const ThreadOrigin& origin);

format::Thread describe_thread(const Thread& thread);

// Readies the thread's feeds to sinks that it is new to.
void join_sinks(Core& core, Thread& thread, SinkMask sinks);

// Starts the thread's timer, for the fastest of its sinks.
void arm(Core& core, Thread& thread);

size_t annotations_size(const Core& core);

// Writes CPU time that no sample could stand for.
bool write_stackless_cpu(Core& core, Outlets& outlets, SinkMask sinks, const Thread& thread, int64_t time, int64_t ns,
                         format::StackEnd why = format::StackEnd::kUnsampled);

// Starts the thread's CPU ledger afresh at `cpu`, when its sinks or its clocks change. Each sink keeps its own balance,
// so that chance evens out over many changes, and gets a part only once it is beyond chance.
void carry_cpu(Core& core, Thread& thread, Outlets& outlets, int64_t cpu, bool was_armed);

// Before the live sinks change: hands what ended threads were owed to each sink.
void spread_remainders(Core& core);

// Closes the thread's CPU ledger at `cpu`.
void settle_cpu(Core& core, Thread& thread, Outlets& outlets, int64_t time, int64_t cpu);

// Writes to the session the CPU time left over when a process ends, on the given thread.
void settle_process(Core& core, const Thread& thread, Outlets& outlets);

// See SharedSession::Handover. Taking gives 0 if there is none, and at most `cpu`.
void leave_handover(Core& core, int64_t cpu);
int64_t take_handover(Core& core, int64_t cpu);

}  // namespace strobo::recorder
