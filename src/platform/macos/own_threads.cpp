#include "platform/macos/own_threads.h"

#include <libproc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

// The kernel numbers the threads of all processes in one run of 64 bits.
constexpr uint64_t kIdBits = kThreadIdLimit - 1;

ThreadId shortened(uint64_t id) { return static_cast<ThreadId>((id & kIdBits) != 0 ? id & kIdBits : kIdBits); }

uint64_t own_whole_id() {
  uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return id;
}

// One that has no name goes by the program's, as on Linux.
ThreadName named(std::span<const char> text) {
  const std::string_view given(text.data(), strnlen(text.data(), text.size()));
  ThreadName name;
  TextBuffer(name.text).add(given.empty() && getprogname() != nullptr ? getprogname() : given);
  return name;
}

// Both of the kernel's answers have these fields.
template <typename Answer>
std::optional<ThreadStatus> status_in(const Answer& answer) {
  if (answer.pth_run_state == TH_STATE_HALTED) return std::nullopt;
  return ThreadStatus{static_cast<int64_t>(answer.pth_user_time + answer.pth_system_time), named(answer.pth_name)};
}

// The process's id, and below it the main thread's. Threads that race to set it all set the same.
std::atomic<uint64_t> known_main{0};

}  // namespace

ThreadPorts::ThreadPorts() {
  if (task_threads(mach_task_self(), &ports_, &count_) != KERN_SUCCESS) count_ = 0;
}

ThreadPorts::~ThreadPorts() {
  if (count_ == 0) return;
  for (const thread_act_t port : all()) mach_port_deallocate(mach_task_self(), port);
  vm_deallocate(mach_task_self(), reinterpret_cast<vm_address_t>(ports_), all().size_bytes());
}

// It is nearly always a new one that is looked for.
thread_act_t ThreadPorts::find(ThreadId thread) const {
  for (size_t index = count_; index-- > 0;) {
    if (id_of(ports_[index]) == thread) return ports_[index];
  }
  return MACH_PORT_NULL;
}

void ThreadPorts::give_away(thread_act_t port) {
  std::replace(ports_, ports_ + count_, port, thread_act_t{MACH_PORT_NULL});
}

ThreadId id_of(thread_act_t port) {
  thread_identifier_info answer{};
  return ask_thread(port, THREAD_IDENTIFIER_INFO, answer) ? shortened(answer.thread_id) : 0;
}

// The first way is one call, but must guess the upper bits of the id, and a sandbox may forbid it.
std::optional<ThreadStatus> status_of(ThreadId thread) {
  const uint64_t guess = (own_whole_id() & ~kIdBits) | static_cast<uint64_t>(thread);
  if (proc_threadinfo answer{};
      proc_pidinfo(getpid(), PROC_PIDTHREADID64INFO, guess, &answer, sizeof answer) == sizeof answer) {
    return status_in(answer);
  }
  const ThreadPorts ports;
  const thread_act_t port = ports.find(thread);
  thread_extended_info answer{};
  return port != MACH_PORT_NULL && ask_thread(port, THREAD_EXTENDED_INFO, answer) ? status_in(answer) : std::nullopt;
}

pthread_t programs_thread(thread_act_t port) {
  thread_extended_info answer{};
  const bool is_strobos =
      !ask_thread(port, THREAD_EXTENDED_INFO, answer) || named(answer.pth_name).view().starts_with("strobo:");
  return is_strobos ? nullptr : pthread_from_mach_thread_np(port);
}

// For a thread that has ended, the address is an error number.
StackBounds stack_of(pthread_t thread) {
  const size_t size = pthread_get_stacksize_np(thread);
  const auto high = reinterpret_cast<uint64_t>(pthread_get_stackaddr_np(thread));
  return high > size ? StackBounds{high - size, high} : StackBounds{};
}

ThreadId own_thread_id() { return shortened(own_whole_id()); }

// The oldest that lives when it is first asked for. In a forked child that is the one which forked.
ThreadId main_thread_id() {
  if (const uint64_t known = known_main.load(); known >> 32 == process_id()) return static_cast<ThreadId>(known);
  ThreadId id = own_thread_id();
  if (pthread_main_np() == 0) {
    const ThreadPorts ports;
    if (!ports.all().empty()) id = id_of(ports.all().front());
  }
  known_main.store(uint64_t{process_id()} << 32 | static_cast<uint32_t>(id));
  return id;
}

ThreadName own_thread_name() {
  ThreadName given;
  pthread_getname_np(pthread_self(), given.text.data(), given.text.size());
  return named(given.text);
}

}  // namespace strobo::platform
