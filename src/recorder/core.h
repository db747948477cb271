// What the parts of the recorder share within one process. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "format/sample.h"
#include "platform/mutex.h"
#include "recorder/cpu_ledger.h"
#include "recorder/leavers.h"
#include "recorder/module_table.h"
#include "recorder/output.h"
#include "recorder/own_threads.h"
#include "recorder/probe_slot.h"
#include "recorder/shared_session.h"
#include "recorder/thread_registry.h"
#include "unwind/walker.h"

namespace strobo::recorder {

// It lives in zeroed pages, most of which are never touched.
struct Core {
  // Set before the first thread begins.
  SharedSession* session;  // Null but under `strobo record`.
  bool is_agents;
  Settings settings;  // The session's, checked. Its source and its most frames hold for every sink.
  int64_t tick;
  uint32_t pid;
  platform::ThreadId main_thread;

  // Each of these stands alone, and orders nothing.
  std::atomic<bool> user_clocks_refused;
  std::atomic<bool> signal_lost;  // The program has put a handler of its own in the place of ours.
  std::atomic<bool> stopped;      // For good.
  std::atomic<uint32_t> last_thread_key;
  std::atomic<uint64_t> phase;  // Where in its period the next first sample falls, as a fraction of 2^64.
  Counter startup_ns;
  // What ended threads were owed. The first is for those that every sampling sink selects, and the rest for each sink.
  CpuRemainders remainders;
  std::array<CpuRemainders, kSinks> sink_remainders;

  Output output;

  // While this is false, whoever holds `helper_lock` stands in for the helper. A thread posts its request and then
  // reads this; the helper clears it and then serves once more. So no request is left lying.
  std::atomic<bool> has_helper;
  platform::Mutex helper_lock;  // Also held to start or pause the helper, and to give it an errand.
  platform::Doorbell doorbell;  // The helper sleeps on it.

  // Held, briefly, to give a thread its slot or its name, and to make a sink live. A new thread therefore either sees
  // that sink, or has asked to be enlisted before the helper goes through its threads.
  platform::Mutex membership;

  Leavers leavers;
  OwnThreads own_threads;
  std::array<ProbeSlot, kProbes> probes;
  ModuleTable modules;
  ThreadRegistry threads;
  unwind::RuleCache rules;

  bool has_agent() const { return is_agents; }

  Periods periods_of(const Thread& thread) const {
    const int64_t period = thread.life.period.load(std::memory_order_relaxed);
    return {period, std::max(period, tick)};
  }

  bool shares_remainders(const Thread& thread) const {
    return output.sampling(thread.life.sinks.load(std::memory_order_relaxed) ^ output.live()) == 0;
  }

  void ask_helper(Thread& thread, uint32_t requests) {
    threads.post(thread, requests);
    doorbell.ring();
  }
};

}  // namespace strobo::recorder
