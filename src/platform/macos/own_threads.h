// Mach's view of this process's threads.
#pragma once

#include <mach/mach.h>

#include <cstdint>
#include <optional>
#include <span>

#include "platform/threads.h"

namespace strobo::platform {

// Holds a port for each thread, the oldest first. It is empty if the kernel has refused.
class ThreadPorts {
 public:
  ThreadPorts();
  ~ThreadPorts();
  ThreadPorts(const ThreadPorts&) = delete;
  ThreadPorts& operator=(const ThreadPorts&) = delete;

  std::span<const thread_act_t> all() const { return {ports_, count_}; }

  // MACH_PORT_NULL if it has ended.
  thread_act_t find(ThreadId thread) const;

  // The caller must free it instead.
  void give_away(thread_act_t port);

 private:
  thread_act_array_t ports_ = nullptr;
  mach_msg_type_number_t count_ = 0;
};

// SIGNAL-SAFE. False if the thread has ended.
template <typename Answer>
bool ask_thread(thread_act_t port, thread_flavor_t question, Answer& answer) {
  mach_msg_type_number_t size = sizeof answer / sizeof(natural_t);
  return thread_info(port, question, reinterpret_cast<thread_info_t>(&answer), &size) == KERN_SUCCESS;
}

// 0 if it has ended.
ThreadId id_of(thread_act_t port);

struct ThreadStatus {
  int64_t cpu = 0;
  ThreadName name;
};
std::optional<ThreadStatus> status_of(ThreadId thread);

// Null for those that must never be suspended: Rosetta's, which are no pthreads, and those of any copy of Strobo. Two
// that suspended each other at once would both stay so. Each has its name before it looks at another, so one of the two
// sees it. This takes the lock on the list of threads.
pthread_t programs_thread(thread_act_t port);

// The same lock is taken, unless it is the calling thread. Empty if it has ended.
StackBounds stack_of(pthread_t thread);

// It takes one function, once. Each new thread of the program's calls it, those of dispatch queues too.
void on_thread_start(void (*at_start)());

}  // namespace strobo::platform
