// Takes the stack of one thread when asked, whether it runs or waits, and never cuts its calls short.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>

#include "platform/interrupts.h"
#include "platform/thread_inspector.h"
#include "recorder/core.h"

namespace strobo::recorder {

class Probe {
 public:
  using Stack = ProbedStack;

  // The caller has `index`, which is below kProbes, to itself until close().
  Probe(Core& core, size_t index, platform::ThreadId thread);

  // False with no memory, no timer or no such thread.
  bool prepare();
  void close() { timer_.destroy(); }

  // The rest is for one thread, whose descriptors end with it.
  void open(bool has_descriptors);
  bool thread_lives();

  // It holds until the next call. Nothing if the thread has ended, or `stop` is set.
  std::optional<Stack> take(const std::atomic<bool>& stop);

 private:
  std::optional<Stack> take_if_blocked();
  bool ask();
  bool withdraw();
  void open_clock();

  Core& core_;
  ProbeSlot& slot_;
  size_t index_;
  platform::ThreadId thread_;
  platform::CpuTimer timer_;
  platform::UserClocks clocks_;
  bool has_descriptors_ = false;
  bool has_clock_ = false;
  platform::ThreadInspector inspector_;
};

}  // namespace strobo::recorder
