// SIGNAL-SAFE from suspend() to resume(). Each call there is a trap, or a message on the calling thread's own reply
// port. None enters dyld, which since macOS 12 binds every function at load.
#include "platform/suspension.h"

#include <pthread/qos.h>
#include <sched.h>

#include <algorithm>
#include <utility>

#include "platform/clock.h"
#include "platform/macos/context.h"
#include "platform/macos/own_threads.h"
#include "platform/memory.h"

namespace strobo::platform {
namespace {

thread_act_t as_port(uintptr_t handle) { return static_cast<thread_act_t>(handle); }

// The helper and the samplers suspend in turn, so that a thread which is suspended already is so by the program's wish.
// It holds the process's id while it is taken, and so is free in a forked child. It orders nothing.
std::atomic<uint32_t> suspending_in{0};

bool take_turn() {
  const uint32_t own = process_id();
  for (const int64_t deadline = now() + 2 * kMillisecond; suspending_in.exchange(own) == own; sched_yield()) {
    if (now() > deadline) return false;
  }
  return true;
}

int64_t nanoseconds_of(const time_value_t& time) { return time.seconds * kSecond + time.microseconds * kMicrosecond; }

}  // namespace

// The right that is kept names this thread for good: after its end it is a dead name, until close() frees it.
bool ThreadHandle::open(ThreadId thread) {
  if (thread == own_thread_id()) return false;
  ThreadPorts ports;
  const thread_act_t port = ports.find(thread);
  const pthread_t owner = port != MACH_PORT_NULL ? programs_thread(port) : nullptr;
  if (owner == nullptr) return false;
  stack_ = stack_of(owner);
  stack_note_ = 0;
  ports.give_away(port);
  handle_ = port;
  return true;
}

void ThreadHandle::close() {
  if (is_open()) mach_port_deallocate(mach_task_self(), as_port(std::exchange(handle_, 0)));
}

// The CPU time is exact only while the thread is off its core.
std::optional<ThreadHandle::Reading> ThreadHandle::read() const {
  thread_basic_info answer{};
  if (!is_open() || !ask_thread(as_port(handle_), THREAD_BASIC_INFO, answer) || answer.run_state == TH_STATE_HALTED) {
    return std::nullopt;
  }
  const int64_t cpu = nanoseconds_of(answer.user_time) + nanoseconds_of(answer.system_time);
  return Reading{cpu, answer.run_state != TH_STATE_RUNNING ? std::optional<uint64_t>(cpu) : std::nullopt};
}

ThreadHandle::State ThreadHandle::state() const {
  thread_basic_info answer{};
  if (!ask_thread(as_port(handle_), THREAD_BASIC_INFO, answer)) return State::kUnknown;
  return answer.run_state == TH_STATE_RUNNING ? State::kOnOrWaitingForCore : State::kWaiting;
}

// It returns once the thread is off its core. A call that the thread waits in goes on waiting.
ThreadHandle::Suspension ThreadHandle::suspend() const {
  if (!take_turn()) return Suspension::kFailed;
  thread_basic_info before{};
  if (ask_thread(as_port(handle_), THREAD_BASIC_INFO, before) && thread_suspend(as_port(handle_)) == KERN_SUCCESS) {
    return before.suspend_count == 0 ? Suspension::kDone : Suspension::kWasSuspended;
  }
  suspending_in.store(0);
  return Suspension::kFailed;
}

void ThreadHandle::resume() const {
  thread_resume(as_port(handle_));
  suspending_in.store(0);
}

// On both processors a leaf may keep 128 bytes below its stack pointer.
StackBounds ThreadHandle::stack_from(uint64_t sp) const {
  constexpr uint64_t kRedZone = 128, kUnknownStack = 128 << 10;
  if (stack_.contains(sp)) return {std::max(sp - kRedZone, stack_.low), stack_.high};
  // A fiber's or a signal's. It may lie in a large heap, or just above a guard page.
  uint8_t byte = 0;
  return {read_value(sp - kRedZone, byte) ? sp - kRedZone : sp, sp + kUnknownStack};
}

std::optional<SystemCall> system_call_at(uint64_t pc) {
  CodeBefore code{};
  return read_value(pc - code.size(), code) ? call_in(code) : std::nullopt;
}

// This class also has the least slack in its timers.
void hurry_own_thread() { pthread_set_qos_class_self_np(QOS_CLASS_USER_INTERACTIVE, 0); }

int64_t timer_reach() { return kMillisecond; }

}  // namespace strobo::platform
