// Calls that change who a process is or what it can see. The helper thread must neither keep the old rights nor be in
// the way: the C library does not know of it, and the kernel refuses some of these calls to a process of two threads.
#pragma once

#include "agent/linux/agent.h"

namespace strobo::agent {

template <typename Call>
auto without_helper(Call call) {
  if (!is_in_charge()) return call();
  const platform::BlockAllSignals blocked;
  const recorder::HelperPause pause;
  return call();
}

// The new helper has the caller's rights. The call itself comes first, with signals let in: the C library makes it on
// every thread by means of a signal.
template <typename Result>
Result with_new_helper(Result result) {
  return result != 0 ? result : without_helper([&] { return result; });
}

}  // namespace strobo::agent
