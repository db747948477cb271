// Finds the threads that have not announced themselves. For the helper only. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstdint>

#include "platform/thread_inspector.h"
#include "recorder/core.h"
#include "recorder/steward.h"

namespace strobo::recorder {

class Scout {
 public:
  Scout(Core& core, platform::ThreadInspector& inspector, Steward& steward)
      : core_(core), inspector_(inspector), steward_(steward), listed_at_(platform::now()) {}

  // Lists the threads only as often as that is cheap.
  void search();
  void search_thoroughly();

 private:
  void adopt(platform::ThreadId id, int64_t born_after);
  void notice_end_of_program();

  Core& core_;
  platform::ThreadInspector& inspector_;
  Steward& steward_;
  int64_t listed_at_;
  int64_t listing_cost_ = 0;
  std::array<platform::ThreadId, ThreadRegistry::kMaxThreads> listing_;  // Left untouched until used.
};

}  // namespace strobo::recorder
