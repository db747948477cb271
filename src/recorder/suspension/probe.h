// Takes the stack of one thread when asked, whether it runs or waits. Its functions are as in signals/probe.h.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>

#include "platform/suspension.h"
#include "recorder/core.h"
#include "recorder/suspension/snapshot.h"

namespace strobo::recorder {

class Probe {
 public:
  using Stack = ProbedStack;

  Probe(Core& core, size_t index, platform::ThreadId thread)
      : core_(core), slot_(core.probes[index]), id_(thread), snapshot_(core) {}

  bool prepare() { return slot_.prepare(core_.rules, core_.settings.max_frames) && thread_.open(id_); }
  void close();

  static void open(bool /*has_descriptors*/) { platform::hurry_own_thread(); }
  bool thread_lives() const { return thread_.read().has_value(); }

  std::optional<Stack> take(const std::atomic<bool>& stop);

 private:
  Core& core_;
  ProbeSlot& slot_;
  platform::ThreadId id_;
  platform::ThreadHandle thread_{};
  Snapshot snapshot_;
};

}  // namespace strobo::recorder
