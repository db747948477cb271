// The program's view of its signal masks. SIGNAL-SAFE.
//
// The sampling signal must stay unblocked, whatever the program asks. In its place the kernel blocks a marker:
// SIGSTKFLT, which Linux never sends. The wish then travels with the mask itself, through the return from a handler,
// siglongjmp, setcontext and a new thread, none of which the agent sees. The thread remembers which of the two signals
// is meant.
#pragma once

#include <csignal>

#include "agent/linux/agent.h"

namespace strobo::agent {

constexpr int kMarkerSignal = SIGSTKFLT;
constexpr SignalMask kMarkerBit = platform::signal_bit(kMarkerSignal);
constexpr SignalMask kMarkedBits = kMarkerBit | kSamplingSignalBit;

inline SignalMask kernel_mask() { return platform::change_signal_mask(SIG_BLOCK, 0); }

inline SignalMask to_program_mask(SignalMask kernel) {
  const bool marked = (kernel & kMarkerBit) != 0 && this_thread.marker_meaning != 0;
  return marked ? (kernel & ~kMarkerBit) | this_thread.marker_meaning : kernel;
}

inline bool program_blocks_sampling_signal(SignalMask kernel) {
  return (to_program_mask(kernel) & kSamplingSignalBit) != 0;
}

// Also makes the thread remember what the marker means.
SignalMask to_kernel_mask(SignalMask program);

// As pthread_sigmask.
int change_program_mask(int how, const sigset_t* set, sigset_t* old);

}  // namespace strobo::agent
