// The signal that carries Linux's interrupts, for whoever owns its handler. SIGNAL-SAFE.
#pragma once

#include <csignal>
#include <cstdint>
#include <optional>

#include "platform/interrupts.h"
#include "platform/linux/syscall.h"

namespace strobo::platform {

// Ignored by default, so one that comes late or outlives `exec` does nothing. Debuggers pass it on silently.
// The agent always uses this one.
constexpr int kSamplingSignal = SIGURG;

// The one in use: a host of the library may choose another.
int sampling_signal();

// The kernel's form of a signal set.
using SignalMask = uint64_t;
constexpr SignalMask signal_bit(int signal) { return SignalMask{1} << (signal - 1); }
constexpr SignalMask kSamplingSignalBit = signal_bit(kSamplingSignal);

// Signals 1 to 64, which are all that there are.
inline SignalMask& bits_of(sigset_t& set) { return *reinterpret_cast<SignalMask*>(&set); }
inline SignalMask bits_of(const sigset_t& set) { return *reinterpret_cast<const SignalMask*>(&set); }

// Returns the calling thread's mask as it was.
inline SignalMask change_signal_mask(int how, SignalMask mask) {
  SignalMask before = 0;
  sys(SYS_rt_sigprocmask, how, &mask, &before, sizeof mask);
  return before;
}

class BlockAllSignals {
 public:
  BlockAllSignals() : before_(change_signal_mask(SIG_SETMASK, ~SignalMask{0})) {}
  ~BlockAllSignals() { change_signal_mask(SIG_SETMASK, before_); }
  BlockAllSignals(const BlockAllSignals&) = delete;
  BlockAllSignals& operator=(const BlockAllSignals&) = delete;

 private:
  SignalMask before_;
};

// The kernel's form of a signal's action.
struct KernelAction {
  uint64_t handler = 0;
  uint64_t flags = 0;
  uint64_t restorer = 0;
  SignalMask mask = 0;
};

// Makes `signal` the one in use, and tells keep_interrupts_ours() that its present handler is the right one.
void expect_sampling_handler(int signal = kSamplingSignal);

// Nothing if the signal is the program's own. `context` may be null for a signal that was waited for.
std::optional<Interrupt> decode_interrupt(const siginfo_t& info, const void* context);

// Makes a thread run the handler, with no sample due.
void nudge_thread(ThreadId thread);

}  // namespace strobo::platform
