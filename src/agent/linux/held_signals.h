// The program's own sampling signals, while they wait to be delivered. SIGNAL-SAFE.
//
// They cannot wait in the kernel: the signal is not really blocked, and one sent to a thread would merge with a sample
// on its way there. So they wait here, and a nudge makes the thread look.
#pragma once

#include <atomic>
#include <csignal>

#include "agent/linux/agent.h"

namespace strobo::agent {

// Set for good, before the first signal is held. Until then a sample has nothing to look for.
inline constinit std::atomic<bool> program_uses_sampling_signal{false};

// Threads that have been created and have no mailbox yet. Each opens its mailbox before it stops counting.
inline constinit std::atomic<uint32_t> starting_threads{0};

// For a thread that is recorded, with every signal blocked.
void open_mailbox(bool blocks);
void close_mailbox();

// Keeps a signal that reached a thread which blocks it. If it was sent to the process, another thread may take it.
void hold_signal(const siginfo_t& info);

// For the calling thread: its own first, then the process's.
bool has_held_signal();
bool take_held_signal(siginfo_t& info);
void discard_held_signals();

// In a forked child.
void forget_held_signals();

// The calling thread now does or does not block the signal. If it does not, any that is held is delivered.
void on_mask_changed(bool blocks);

// The calling thread waits for the signal, and has really blocked it meanwhile.
void set_waiting(bool waiting);

// A signalfd, or the program that `exec` starts, can find the signal only in the kernel. With the signal really
// blocked, this stops the thread's samples and puts whatever is held there.
bool signalfd_wants_signal();
void leave_signals_to_kernel();
bool is_muted();
void unmute();

// Sends the sampling signal to a thread of this process; false if the caller must do so through the kernel.
bool send_to_thread(platform::ThreadId thread);
siginfo_t signal_from_self();

}  // namespace strobo::agent
