// The recorder of one process: what the agent calls. There is one, and it lasts as long as the process. SIGNAL-SAFE,
// except prepare().
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "platform/interrupts.h"
#include "platform/threads.h"
#include "recorder/shared_session.h"

namespace strobo::recorder {

struct Thread;

// Once, before anything else.
bool prepare(SharedSession& session);

// Starts recording this process. The handler must be in place, and the calling thread must begin_thread() next.
// `command` must last.
void start(std::string_view command);

// The same in a forked child, for the thread that forked.
void restart_after_fork(Thread* thread);

// Whether this process is being recorded, and new ones should be.
bool is_recording();

// Called by the thread itself. Null if it cannot be recorded. `held_since` is for a process's first thread: when Strobo
// began to hold the program up.
Thread* begin_thread(platform::StackBounds stack, std::optional<int64_t> held_since = std::nullopt);
void end_thread(Thread& thread);

// Each thread that is recorded has a small number of its own, which a later thread may reuse.
constexpr uint32_t kMaxThreads = 32768;
uint32_t number_of(const Thread& thread);

platform::StackBounds interrupt_stack_of(const Thread& thread);

// Stops the calling thread's interrupts, or lets them come again. Its CPU time is counted all the same.
void set_muted(Thread& thread, bool muted);

void thread_renamed(platform::ThreadId id);

// From the signal handler.
void on_interrupt(const platform::Interrupt& interrupt);

// The process is about to end, or to try `exec`. Sampling goes on.
void before_exit();
void before_exec();

// A vforked child may call these three.
void expect_process();
void cancel_expected_process();
void notice(std::string_view text);

// Ends sampling in this process.
void stop();

// While one of these lives the process has no thread of Strobo's. The next inherits the rights of the thread that ends
// the pause. Keep signals blocked meanwhile.
class HelperPause {
 public:
  HelperPause();
  ~HelperPause();
  HelperPause(const HelperPause&) = delete;
  HelperPause& operator=(const HelperPause&) = delete;
};

}  // namespace strobo::recorder
