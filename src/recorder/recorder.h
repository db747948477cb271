// The recorder of one process, as its host sees it: the agent, or else the library. There is one, and it lasts as long
// as the process. SIGNAL-SAFE, except prepare().
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "platform/interrupts.h"
#include "platform/own_thread.h"
#include "platform/threads.h"
#include "recorder/shared_session.h"

namespace strobo::recorder {

struct Thread;

// Once, before anything else. Only an agent can have a session.
enum class Host : uint8_t { kAgent, kLibrary };
bool prepare(Host host, SharedSession* session, platform::OwnThread& helper_thread);

// Starts recording this process for the session, if there is one. Then the handler must be in place, and the calling
// thread must begin_thread() next. `command` must last.
void start(std::string_view command);

// The same in a forked child, for the thread that forked. The library's sinks are closed.
void restart_after_fork(Thread* thread);

// Whether the session is recording this process, and should record new ones.
bool is_recording();

struct Beginning {
  platform::StackBounds stack;
  std::optional<int64_t> held_since;  // For a session's first thread in a process: when Strobo began to hold it up.
  bool is_new = false;                // All its CPU time so far counts, since it has only just started.
  bool blocks_interrupts = false;     // Of its own accord.
};

// Called by the thread itself, while it takes no interrupts. Null if it cannot be recorded.
Thread* begin_thread(const Beginning& beginning);
void end_thread(Thread& thread);

// Each thread that is recorded has a small number of its own, which a later thread may reuse.
constexpr uint32_t kMaxThreads = 32768;
uint32_t number_of(const Thread& thread);

platform::StackBounds interrupt_stack_of(const Thread& thread);

// For the calling thread. With no agent to hide ours, a signal stack of the program's stays if it can hold two frames.
void set_interrupt_stack(const Thread& thread);

// Stops the calling thread's interrupts, or lets them come again. Its CPU time is counted all the same.
void set_muted(Thread& thread, bool muted);

void thread_renamed(platform::ThreadId id);

// For the calling thread, in place of the system's name; or with an empty name, no longer. It has annotations.
void give_name(Thread& thread, std::string_view name);

// For the calling thread. Null with no memory.
struct Annotations;
Annotations* annotations_of(Thread& thread);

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

// While one of these lives the process has no helper. The next inherits the rights of the thread that ends the pause.
// Keep signals blocked meanwhile.
class HelperPause {
 public:
  HelperPause();
  ~HelperPause();
  HelperPause(const HelperPause&) = delete;
  HelperPause& operator=(const HelperPause&) = delete;
};

}  // namespace strobo::recorder
