// By perf's task clock and POSIX CPU timers, both raising sampling_signal(). SIGNAL-SAFE.
#include "platform/interrupts.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <algorithm>
#include <cerrno>
#include <utility>

#include "c_library.h"
#include "platform/clock.h"
#include "platform/linux/context.h"
#include "platform/linux/kernel_version.h"
#include "platform/linux/signals.h"
#include "platform/linux/syscall.h"
#include "platform/linux/task_clock.h"

namespace strobo::platform {
namespace {

// The upper half of a signal's value marks it as ours; the lower half is the cookie.
constexpr uint64_t kMark = 0x5354524f;
constexpr Cookie kNoCookie = ~Cookie{0};

// The helper writes these before it starts a clock, and handlers read them. A stale cookie is harmless.
std::atomic<int> chosen_descriptor{-1};
std::array<std::atomic<Cookie>, UserClocks::kMaxClocks> clock_cookies;

// Written once, before any thread is interrupted.
KernelAction expected_action;
std::atomic<int> chosen_signal{kSamplingSignal};

KernelAction sampling_action() {
  KernelAction action = expected_action;
  sys(SYS_rt_sigaction, sampling_signal(), nullptr, &action, sizeof action.mask);
  return action;
}

int descriptor_limit() {
  constexpr rlim_t kHighestDescriptor = 1024;
  rlimit limit{};
  sys(SYS_prlimit64, 0, RLIMIT_NOFILE, nullptr, &limit);
  return static_cast<int>(std::min(limit.rlim_cur, kHighestDescriptor));
}

sigval marked(Cookie cookie) { return {.sival_ptr = reinterpret_cast<void*>(kMark << 32 | cookie)}; }

Interrupt interrupt_from(Interrupt::Cause cause, Cookie cookie, const void* context) {
  const auto* saved = static_cast<const ucontext_t*>(context);
  return {cause, saved != nullptr ? origin_of(*saved, cause) : Interrupt::Origin::kUserMode, cookie, context};
}

}  // namespace

int sampling_signal() { return chosen_signal.load(std::memory_order_relaxed); }

std::optional<Interrupt> decode_interrupt(const siginfo_t& info, const void* context) {
  using Cause = Interrupt::Cause;
  if (info.si_code == POLL_IN || info.si_code == POLL_HUP) {
    const int first = chosen_descriptor.load(std::memory_order_relaxed);
    const auto index = static_cast<size_t>(info.si_fd - first);
    if (first < 0 || index >= clock_cookies.size()) return std::nullopt;
    return interrupt_from(info.si_code == POLL_IN ? Cause::kUserClock : Cause::kUserClockFirst,
                          clock_cookies[index].load(std::memory_order_relaxed), context);
  }
  const auto value = reinterpret_cast<uint64_t>(info.si_value.sival_ptr);
  if ((info.si_code != SI_TIMER && info.si_code != SI_QUEUE) || value >> 32 != kMark) return std::nullopt;
  const auto cookie = static_cast<Cookie>(value);
  if (cookie == kNoCookie || context == nullptr) return Interrupt{};
  return interrupt_from(info.si_code == SI_TIMER ? Cause::kCpuTimer : Cause::kRequest, cookie, context);
}

void set_interrupt_stack(StackBounds stack) {
  const stack_t description{.ss_sp = reinterpret_cast<void*>(stack.low),
                            .ss_flags = stack.low == 0 ? SS_DISABLE : 0,
                            .ss_size = stack.high - stack.low};
  sys(SYS_sigaltstack, &description, nullptr);
}

StackBounds own_interrupt_stack() {
  stack_t stack{};
  sys(SYS_sigaltstack, nullptr, &stack);
  const auto low = reinterpret_cast<uint64_t>(stack.ss_sp);
  return (stack.ss_flags & SS_DISABLE) != 0 ? StackBounds{} : StackBounds{low, low + stack.ss_size};
}

InterruptsHeld::InterruptsHeld() : signal_(signal_bit(sampling_signal())) {
  were_held_ = (change_signal_mask(SIG_BLOCK, signal_) & signal_) != 0;
}

InterruptsHeld::~InterruptsHeld() {
  if (!were_held_) change_signal_mask(SIG_UNBLOCK, signal_);
}

void expect_sampling_handler(int signal) {
  chosen_signal.store(signal);
  expected_action = sampling_action();
}

// A library that was loaded with RTLD_DEEPBIND reaches the C library directly, and may reset every handler. The signal
// is ignored for a moment when a program that ignores it starts another.
bool has_interrupts() { return true; }

bool keep_interrupts_ours() {
  const uint64_t handler = sampling_action().handler;
  if (handler == reinterpret_cast<uint64_t>(SIG_DFL)) {
    sys(SYS_rt_sigaction, sampling_signal(), &expected_action, nullptr, sizeof expected_action.mask);
  }
  return handler == expected_action.handler || handler <= reinterpret_cast<uint64_t>(SIG_IGN);
}

void follow_ignored_signals() {
  constexpr SignalMask kIgnoredByDefault =
      signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH);
  SignalMask blocked = ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP));
  for (int number = 1; number < NSIG; ++number) {
    KernelAction action;
    sys(SYS_rt_sigaction, number, nullptr, &action, sizeof action.mask);
    if (action.handler == reinterpret_cast<uint64_t>(SIG_IGN)) blocked &= ~signal_bit(number);
    if (action.handler == reinterpret_cast<uint64_t>(SIG_DFL)) blocked &= ~(signal_bit(number) & kIgnoredByDefault);
  }
  KernelAction ours = sampling_action();
  if (ours.handler != expected_action.handler || std::exchange(ours.mask, blocked) == blocked) return;
  sys(SYS_rt_sigaction, sampling_signal(), &ours, nullptr, sizeof ours.mask);
}

void call_in_handler(const Interrupt& interrupt, StackBounds spare, void (*function)(void*), void* argument) {
  constexpr uint64_t kRoomNeeded = 12 << 10;
  const stack_t& signal_stack = static_cast<const ucontext_t*>(interrupt.context)->uc_stack;
  const uint64_t room = reinterpret_cast<uint64_t>(interrupt.context) - reinterpret_cast<uint64_t>(signal_stack.ss_sp);
  if (room >= signal_stack.ss_size) return call_on_stack(spare, function, argument);
  if (room >= kRoomNeeded) return function(argument);
  // Another signal would find the signal stack free, and overwrite this one's frame.
  const BlockAllSignals blocked;
  call_on_stack(spare, function, argument);
}

void interrupt_thread(ThreadId thread, Cookie cookie) {
  siginfo_t info{};
  info.si_signo = sampling_signal();
  info.si_code = SI_QUEUE;
  info.si_value = marked(cookie);
  sys(SYS_rt_tgsigqueueinfo, process_id(), thread, sampling_signal(), &info);
}

void nudge_thread(ThreadId thread) { interrupt_thread(thread, kNoCookie); }

bool CpuTimer::create(ThreadId thread, Cookie cookie) {
  sigevent event{};
  event.sigev_value = marked(cookie);
  event.sigev_signo = sampling_signal();
  event.sigev_notify = SIGEV_THREAD_ID;
  aim_at_thread(event, thread);
  int id = -1;
  const bool created = sys(SYS_timer_create, thread_cpu_clock(thread), &event, &id) == 0;
  id_.store(created ? id : -1, std::memory_order_relaxed);
  return created;
}

bool CpuTimer::start(int64_t first_ns, int64_t period_ns) const {
  const itimerspec times{.it_interval = to_timespec(period_ns), .it_value = to_timespec(first_ns)};
  const int id = id_.load(std::memory_order_relaxed);
  return id >= 0 && sys(SYS_timer_settime, id, 0, &times, nullptr) == 0;
}

void CpuTimer::destroy() {
  if (const int id = id_.exchange(-1, std::memory_order_relaxed); id >= 0) sys(SYS_timer_delete, id);
}

// A clock's signal is known by its descriptor. High numbers are unlikely to be those of a program that asks for the
// same signal on descriptors of its own. Once chosen the number stays, for the sake of signals still on their way.
int first_clock_descriptor() {
  if (chosen_descriptor.load() < 0) chosen_descriptor.store(std::max(descriptor_limit() / 2, 4));
  return chosen_descriptor.load();
}

void UserClocks::reset() {
  first_descriptor_ = first_clock_descriptor();
  capacity_ = std::clamp<int64_t>(descriptor_limit() - first_descriptor_, 0, kMaxClocks - kSpareClocks);
  utsname system{};
  can_fire_once_ = sys(SYS_uname, &system) == 0 &&
                   !hangs_when_a_clock_stops_itself(kernel_version({system.release, sizeof system.release}));
}

int UserClocks::open(size_t index, ThreadId thread, Cookie cookie, int64_t first_ns) const {
  const long opened = open_task_clock(thread, first_ns);
  if (opened < 0) return static_cast<int>(-opened);
  const size_t descriptor = first_descriptor_ + index;
  long result = sys(SYS_dup3, opened, descriptor, O_CLOEXEC);
  sys(SYS_close, opened);
  clock_cookies[index].store(cookie, std::memory_order_relaxed);
  const f_owner_ex owner{F_OWNER_TID, thread};
  if (result >= 0) result = sys(SYS_fcntl, descriptor, F_SETOWN_EX, &owner);
  if (result >= 0) result = sys(SYS_fcntl, descriptor, F_SETSIG, sampling_signal());
  if (result >= 0) result = sys(SYS_fcntl, descriptor, F_SETFL, O_ASYNC);
  if (result >= 0) return 0;
  close(index);
  return static_cast<int>(-result);
}

void UserClocks::repeat(size_t index, int64_t period_ns) const {
  sys(SYS_ioctl, first_descriptor_ + index, PERF_EVENT_IOC_PERIOD, &period_ns);
  sys(SYS_ioctl, first_descriptor_ + index, PERF_EVENT_IOC_ENABLE, 0);
}

void UserClocks::fire_once(size_t index) const { sys(SYS_ioctl, first_descriptor_ + index, PERF_EVENT_IOC_REFRESH, 1); }

void UserClocks::close(size_t index) const { sys(SYS_close, first_descriptor_ + index); }

bool UserClocks::can_repeat() {
  constexpr int kFirstRealTimeSignal = 32;
  return sampling_signal() < kFirstRealTimeSignal;
}

bool UserClocks::is_refusal(int error) {
  return error == EPERM || error == EACCES || error == ENOSYS || error == ENOENT || error == EINVAL ||
         error == EOPNOTSUPP || error == ENODEV;
}

}  // namespace strobo::platform
