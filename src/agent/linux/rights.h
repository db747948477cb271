// Calls that change who a process is or what it can see. The helper thread must neither keep the old rights nor be in
// the way: the C library does not know of it, and the kernel refuses some of these calls to a process of two threads.
#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <optional>

#include "agent/linux/agent.h"
#include "library/control.h"

namespace strobo::agent {

template <typename Call>
auto without_helper(Call call) {
  if (!is_in_charge()) return call();
  const platform::BlockAllSignals blocked;
  const recorder::HelperPause pause;
  return call();
}

// The C library knows of the control's threads, and changes their user itself. Ending them loses a flight recorder's
// samples, so that is only for the calls that need it.
template <typename Call>
auto without_threads(bool also_controls, Call call) {
  std::optional<library::ControlPause> pause;
  if (also_controls && is_in_charge()) pause.emplace();
  return without_helper(call);
}

inline bool unshare_needs_one_thread(long flags) {
  return (flags & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)) != 0;
}

inline bool setns_needs_one_thread(long kinds) {
  constexpr long kCloneNewTime = 0x80;  // Older headers lack it.
  return kinds == 0 || (kinds & (CLONE_NEWUSER | CLONE_NEWNS | kCloneNewTime)) != 0;
}

// For a call that changes the rights of the calling thread alone.
template <typename Result>
Result with_new_threads(Result result) {
  return result != 0 ? result : without_threads(true, [&] { return result; });
}

// The new helper has the caller's rights. The call itself comes first, with signals let in: the C library makes it on
// every thread by means of a signal.
template <typename Result>
Result with_new_helper(Result result) {
  return result != 0 ? result : without_helper([&] { return result; });
}

// A server may change its user for each request. While it can become root again, the helper has nothing that it lacks.
template <typename Result>
Result with_new_user(Result result) {
  std::array<uid_t, 3> users{};
  if (result != 0 || is_sandboxed()) return result;
  const bool is_root =
      platform::sys(SYS_getresuid, users.data(), &users[1], &users[2]) == 0 && std::ranges::min(users) == 0;
  return is_root ? result : with_new_helper(result);
}

}  // namespace strobo::agent
