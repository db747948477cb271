// The agent's standing in this process, and what it keeps for each thread. SIGNAL-SAFE.
#pragma once

#include <csignal>
#include <cstdint>

#include "platform/linux/signals.h"
#include "platform/threads.h"
#include "recorder/recorder.h"

namespace strobo::agent {

using platform::bits_of;
using platform::kSamplingSignal;
using platform::kSamplingSignalBit;
using platform::SignalMask;

// Whether the agent stands between this process and its signals. It does not before it has started, in a sandbox, or in
// a child that `fork` did not make: that may share our memory, so calls pass through and change nothing here.
bool is_in_charge();

// Whether `strobo run` brought it here.
bool is_for_control();

// Of the threads that Strobo has added to the process; one that is starting may count twice. The agent must be in
// charge.
size_t own_thread_count();

// Stops sampling and stands aside, for a sandbox that forbids Strobo's system calls.
void yield_to_sandbox();
bool is_sandboxed();

struct Mailbox;

// For the thread itself and its handlers, which run with every signal blocked while they change it.
struct ThreadState {
  recorder::Thread* recorded = nullptr;
  bool has_ended = false;
  Mailbox* mailbox = nullptr;
  platform::StackBounds stack;
  platform::StackBounds interrupt_stack;  // The kernel's signal stack, unless empty.
  stack_t program_stack{};                // The signal stack that the program believes in, if its size is not 0.
  SignalMask marker_meaning = 0;          // See masks.h.
  bool call_cut_short = false;            // By a signal that the program never saw.
  SignalMask call_mask = 0;  // Of the call such as sigsuspend that was made from `call_frame`, unless that is 0.
  uint64_t call_frame = 0;
  int64_t last_go_reminder = 0;
};

// In static TLS, which a handler can reach without allocating.
inline constinit thread_local ThreadState this_thread __attribute__((tls_model("initial-exec")));

}  // namespace strobo::agent
