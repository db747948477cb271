// What the parts of the recorder share within one process. SIGNAL-SAFE.
#pragma once

#include <atomic>
#include <cstdint>

#include "format/sample.h"
#include "recorder/cpu_ledger.h"
#include "recorder/module_table.h"
#include "recorder/output.h"
#include "recorder/shared_session.h"
#include "recorder/thread_registry.h"
#include "unwind/walker.h"

namespace strobo::recorder {

// It lives in zeroed pages, most of which are never touched.
struct Core {
  // Set before the first thread begins.
  SharedSession* session;
  Settings settings;  // A checked copy, since other processes can write to the session.
  Periods periods;
  uint32_t pid;

  Output output;
  CpuRemainders remainders;
  std::atomic<uint32_t> last_thread_key;
  std::atomic<uint64_t> phase;  // Where in its period the next thread's first sample falls, as a fraction of 2^64.

  // Goes up after each request; the helper sleeps on it.
  std::atomic<uint32_t> doorbell;
  std::atomic<bool> has_helper;
  std::atomic<bool> user_clocks_refused;
  std::atomic<bool> stopped;

  ModuleTable modules;
  ThreadRegistry threads;
  unwind::RuleCache rules;

  void ring() {
    doorbell.fetch_add(1, std::memory_order_release);
    platform::wake_all(doorbell);
  }

  void ask_helper(Thread& thread, uint32_t requests) {
    threads.post(thread, requests);
    ring();
  }
};

}  // namespace strobo::recorder
