// Calls that wait for a signal, or under a mask of their own. SIGNAL-SAFE.
#include <algorithm>
#include <cerrno>
#include <optional>
#include <utility>

#include "agent/linux/actions.h"
#include "agent/linux/held_signals.h"
#include "agent/linux/libc.h"
#include "agent/linux/masks.h"
#include "platform/clock.h"

namespace strobo::agent {
namespace {

// A timeout across several tries of one call. The first try gets it as it was given.
class Timeout {
 public:
  explicit Timeout(const timespec* whole) : whole_(whole), began_(whole != nullptr ? platform::now() : 0) {}

  const timespec* left() const { return has_run_ ? &left_ : whole_; }

  void before_next_try() {
    constexpr time_t kAsGoodAsForever = time_t{1} << 32;
    if (whole_ == nullptr || whole_->tv_sec > kAsGoodAsForever) return;
    left_ = platform::to_timespec(std::max<int64_t>(platform::to_ns(*whole_) - (platform::now() - began_), 0));
    has_run_ = true;
  }

 private:
  const timespec* whole_;
  int64_t began_;
  timespec left_{};
  bool has_run_ = false;
};

// Really blocks the signal around a wait. One cannot then slip in after the look for those that are held, and the
// handler can tell that the call let it in.
class Listening {
 public:
  explicit Listening(bool wants_signal) : before_(platform::change_signal_mask(SIG_BLOCK, kSamplingSignalBit)) {
    set_waiting(wants_signal);
  }
  ~Listening() {
    set_waiting(false);
    if ((before_ & kSamplingSignalBit) == 0) platform::change_signal_mask(SIG_UNBLOCK, kSamplingSignalBit);
  }
  Listening(const Listening&) = delete;
  Listening& operator=(const Listening&) = delete;

 private:
  SignalMask before_;
};

template <typename Call>
__attribute__((noinline)) int call_and_note_mask(Call& call, const sigset_t& real, const timespec* timeout,
                                                 SignalMask mask) {
  this_thread.call_cut_short = false;
  this_thread.call_mask = mask;
  this_thread.call_frame = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  const int result = call(&real, timeout);
  this_thread.call_frame = 0;
  return result;
}

// A call that only a sample has ended is tried again. A signal of the program's that came with it is then either still
// blocked and pending, or was let in by the thread's own mask and might as well have come before the call.
template <typename Call>
int wait_under_mask(const sigset_t* mask, const timespec* timeout, Call call) {
  if (mask == nullptr || is_muted() || !is_in_charge()) return call(mask, timeout);
  const bool handled = program_action(kSamplingSignal).has_handler();
  sigset_t real = *mask;
  if (!handled) bits_of(real) &= ~kSamplingSignalBit;
  const int error = errno;
  for (Timeout time(timeout);; time.before_next_try()) {
    std::optional<Listening> listening;
    if ((bits_of(real) & kSamplingSignalBit) == 0) listening.emplace(handled);
    if (listening && handled && has_held_signal()) platform::nudge_thread(platform::own_thread_id());
    const int result = call_and_note_mask(call, real, time.left(), bits_of(*mask));
    const bool cut_short = std::exchange(this_thread.call_cut_short, false);
    if (result != -1 || errno != EINTR || !cut_short) return result;
    errno = error;
  }
}

int wait_for_signal(const sigset_t* set, siginfo_t* out, const timespec* timeout) {
  if (set == nullptr || (bits_of(*set) & kSamplingSignalBit) == 0 || !is_in_charge()) {
    return libc().sigtimedwait(set, out, timeout);
  }
  const Listening listening(true);
  siginfo_t info{};
  int number = kSamplingSignal;
  for (Timeout time(timeout); !take_held_signal(info); time.before_next_try()) {
    number = libc().sigtimedwait(set, &info, time.left());
    if (number != kSamplingSignal || !platform::decode_interrupt(info, nullptr)) break;
  }
  if (info.si_code == SI_TKILL) info.si_code = SI_USER;  // As the C library has it.
  if (number > 0 && out != nullptr) *out = info;
  return number;
}

}  // namespace

STROBO_INTERPOSE(int, sigtimedwait, const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  return wait_for_signal(set, info, timeout);
}

STROBO_INTERPOSE(int, sigwaitinfo, const sigset_t* set, siginfo_t* info) { return wait_for_signal(set, info, nullptr); }

STROBO_INTERPOSE(int, sigwait, const sigset_t* set, int* number) {
  int result = 0;
  while ((result = wait_for_signal(set, nullptr, nullptr)) < 0) {
    if (errno != EINTR) return errno;
  }
  *number = result;
  return 0;
}

STROBO_INTERPOSE(int, sigsuspend, const sigset_t* mask) {
  return wait_under_mask(mask, nullptr, [](const sigset_t* real, const timespec*) { return libc().sigsuspend(real); });
}

STROBO_INTERPOSE(int, ppoll, pollfd* files, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  return wait_under_mask(mask, timeout, [&](const sigset_t* real, const timespec* left) {
    return libc().ppoll(files, count, left, real);
  });
}

STROBO_INTERPOSE(int, __ppoll_chk, pollfd* files, nfds_t count, const timespec* timeout, const sigset_t* mask,
                 size_t size) {
  return wait_under_mask(mask, timeout, [&](const sigset_t* real, const timespec* left) {
    return libc().__ppoll_chk(files, count, left, real, size);
  });
}

STROBO_INTERPOSE(int, pselect, int count, fd_set* read, fd_set* write, fd_set* error, const timespec* timeout,
                 const sigset_t* mask) {
  return wait_under_mask(mask, timeout, [&](const sigset_t* real, const timespec* left) {
    return libc().pselect(count, read, write, error, left, real);
  });
}

STROBO_INTERPOSE(int, epoll_pwait2, int file, epoll_event* events, int count, const timespec* timeout,
                 const sigset_t* mask) {
  return wait_under_mask(mask, timeout, [&](const sigset_t* real, const timespec* left) {
    return libc().epoll_pwait2(file, events, count, left, real);
  });
}

STROBO_INTERPOSE(int, epoll_pwait, int file, epoll_event* events, int count, int milliseconds, const sigset_t* mask) {
  using platform::kMillisecond;
  const timespec timeout = platform::to_timespec(milliseconds * kMillisecond);
  return wait_under_mask(mask, milliseconds < 0 ? nullptr : &timeout, [&](const sigset_t* real, const timespec* left) {
    const int64_t rest = left == nullptr ? -1 : (platform::to_ns(*left) + kMillisecond - 1) / kMillisecond;
    return libc().epoll_pwait(file, events, count, static_cast<int>(rest), real);
  });
}

}  // namespace strobo::agent
