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

// Gives the thread a slot, and records it if it is selected. It is not yet armed.
Thread* enrol_thread(Core& core, const ThreadOrigin& origin);

bool is_selected(const Core& core, const Thread& thread);
format::Thread describe_thread(const Thread& thread, const platform::ThreadName& name);

void start_timer(const Core& core, Thread& thread);

// Writes CPU time that no sample could stand for.
bool write_stackless_cpu(ChunkWriter& writer, const Thread& thread, int64_t time, int64_t ns, format::StackEnd why);

// Closes the thread's CPU ledger at `cpu`.
void settle_cpu(Core& core, Thread& thread, ChunkWriter& writer, int64_t time, int64_t cpu);

// Writes the CPU time left over when a process ends, on the given thread.
void settle_process(Core& core, const Thread& thread, ChunkWriter& writer);

// See SharedSession::Handover. Taking gives 0 if there is none, and at most `cpu`.
void leave_handover(Core& core, int64_t cpu);
int64_t take_handover(Core& core, int64_t cpu);

}  // namespace strobo::recorder
