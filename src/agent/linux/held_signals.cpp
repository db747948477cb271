// SIGNAL-SAFE.
#include "agent/linux/held_signals.h"

#include <array>
#include <span>

#include "agent/linux/actions.h"
#include "agent/linux/libc.h"
#include "agent/linux/masks.h"
#include "agent/linux/threads.h"
#include "platform/clock.h"

namespace strobo::agent {

using platform::sys;

// Room for one signal; like the kernel, it merges a second into the first. Whoever makes `state_` kBusy owns `info_`.
class HeldSignal {
 public:
  void put(const siginfo_t& info) {
    program_uses_sampling_signal.store(true);
    if (!seize(kEmpty)) return;
    __builtin_memcpy(info_.data(), &info, info_.size());
    state_.store(kFull);
  }

  bool take(siginfo_t& info) {
    if (!seize(kFull)) return false;
    info = {};
    __builtin_memcpy(&info, info_.data(), info_.size());
    state_.store(kEmpty);
    return true;
  }

  bool is_full() const { return state_.load() == kFull; }
  void clear() { state_.store(kEmpty); }

 private:
  enum State : uint8_t { kEmpty, kBusy, kFull };
  bool seize(State expected) { return state_.compare_exchange_strong(expected, kBusy); }

  std::atomic<State> state_;
  std::array<char, 48> info_{};  // All of a siginfo_t that the kernel uses.
};

// The thread writes the flags and then looks for signals; a sender puts its signal and then reads the flags. All of it
// is sequentially consistent, so one of the two sees the other.
struct Mailbox {
  std::atomic<platform::ThreadId> owner;
  std::atomic<bool> accepts;  // As of the last change that the agent saw.
  std::atomic<bool> waiting;
  std::atomic<bool> muted;
  HeldSignal held;
};

namespace {

// By the recorder's number for each thread. Only the pages in use are touched.
constinit std::array<Mailbox, recorder::kMaxThreads> all_mailboxes{};
std::atomic<uint32_t> mailboxes_used{0};
constinit HeldSignal held_for_process;
std::atomic<bool> has_signalfd{false};

std::span<Mailbox> mailboxes() { return std::span(all_mailboxes).first(mailboxes_used.load()); }

void offer_to_another_thread() {
  for (const Mailbox& mailbox : mailboxes()) {
    const platform::ThreadId owner = mailbox.owner.load();
    const bool wants =
        mailbox.waiting.load() || (mailbox.accepts.load() && program_action(kSamplingSignal).has_handler());
    if (owner == 0 || &mailbox == this_thread.mailbox || !wants) continue;
    platform::nudge_thread(owner);
    return;
  }
}

// A thread that is just starting may be taking samples already, so its mailbox is worth a short wait.
Mailbox* mailbox_of(platform::ThreadId thread) {
  if (thread == platform::own_thread_id()) return this_thread.mailbox;
  const std::atomic<uint32_t> never{0};
  for (const int64_t deadline = platform::now() + 100 * platform::kMillisecond; thread != 0;) {
    const bool may_come = starting_threads.load() != 0 && platform::now() < deadline;
    for (Mailbox& mailbox : mailboxes()) {
      if (mailbox.owner.load() == thread) return &mailbox;
    }
    if (!may_come) break;
    platform::wait_while(never, 0, platform::now() + 50 * platform::kMicrosecond);
  }
  return nullptr;
}

bool send(platform::ThreadId thread, const siginfo_t& info) {
  Mailbox* mailbox = is_in_charge() ? mailbox_of(thread) : nullptr;
  if (mailbox == nullptr || mailbox->muted.load()) return false;
  mailbox->held.put(info);
  // A nudge can cut a call short, so a thread that would do nothing with the signal is left in peace.
  if (program_action(kSamplingSignal).has_handler() || mailbox->waiting.load() || has_signalfd.load()) {
    platform::nudge_thread(thread);
  } else if (mailbox->accepts.load()) {
    mailbox->held.clear();
  }
  return true;
}

// Only a thread that names itself may send a signal in another's name. It then goes to the whole process.
void queue_for_process(const siginfo_t& info) {
  sys(SYS_rt_sigqueueinfo, platform::own_thread_id(), kSamplingSignal, &info);
}

}  // namespace

void open_mailbox(bool blocks) {
  const uint32_t number = recorder::number_of(*this_thread.recorded);
  for (uint32_t used = mailboxes_used.load();
       used <= number && !mailboxes_used.compare_exchange_weak(used, number + 1);) {
  }
  Mailbox& mailbox = all_mailboxes[number];
  mailbox.held.clear();
  mailbox.accepts.store(!blocks);
  mailbox.waiting.store(false);
  mailbox.muted.store(false);
  mailbox.owner.store(platform::own_thread_id());
  this_thread.mailbox = &mailbox;
}

void close_mailbox() {
  this_thread.mailbox->owner.store(0);
  this_thread.mailbox = nullptr;
  if (held_for_process.is_full()) offer_to_another_thread();
}

void hold_signal(const siginfo_t& info) {
  if (info.si_code == SI_TKILL && this_thread.mailbox != nullptr) {
    this_thread.mailbox->held.put(info);
  } else {
    held_for_process.put(info);
    offer_to_another_thread();
  }
}

bool has_held_signal() {
  return held_for_process.is_full() || (this_thread.mailbox != nullptr && this_thread.mailbox->held.is_full());
}

bool take_held_signal(siginfo_t& info) {
  return (this_thread.mailbox != nullptr && this_thread.mailbox->held.take(info)) || held_for_process.take(info);
}

void discard_held_signals() {
  if (!program_uses_sampling_signal.load()) return;
  held_for_process.clear();
  for (Mailbox& mailbox : mailboxes()) mailbox.held.clear();
}

void forget_held_signals() {
  held_for_process.clear();
  mailboxes_used.store(0);
  this_thread.mailbox = nullptr;
}

void on_mask_changed(bool blocks) {
  if (this_thread.mailbox != nullptr) this_thread.mailbox->accepts.store(!blocks);
  if (blocks) return;
  unmute();
  if (has_held_signal()) platform::nudge_thread(platform::own_thread_id());
}

void set_waiting(bool waiting) {
  if (this_thread.mailbox != nullptr) this_thread.mailbox->waiting.store(waiting);
}

bool signalfd_wants_signal() { return has_signalfd.load(); }

void leave_signals_to_kernel() {
  Mailbox* mailbox = this_thread.mailbox;
  if (mailbox != nullptr) {
    mailbox->muted.store(true);
    recorder::set_muted(*this_thread.recorded, true);
  }
  siginfo_t info{};
  const timespec no_wait{};
  while (sys(SYS_rt_sigtimedwait, &kSamplingSignalBit, &info, &no_wait, sizeof kSamplingSignalBit) > 0) {
    if (!platform::decode_interrupt(info, nullptr)) hold_signal(info);
  }
  if (mailbox != nullptr && mailbox->held.take(info)) {
    sys(SYS_rt_tgsigqueueinfo, platform::process_id(), platform::own_thread_id(), kSamplingSignal, &info);
  }
  if (held_for_process.take(info)) queue_for_process(info);
}

bool is_muted() { return this_thread.mailbox != nullptr && this_thread.mailbox->muted.load(); }

void unmute() {
  if (!is_muted()) return;
  this_thread.mailbox->muted.store(false);
  recorder::set_muted(*this_thread.recorded, false);
}

siginfo_t signal_from_self() {
  siginfo_t info{};
  info.si_signo = kSamplingSignal;
  info.si_code = SI_TKILL;
  info.si_pid = static_cast<pid_t>(platform::process_id());
  info.si_uid = sys(SYS_getuid);
  return info;
}

bool send_to_thread(platform::ThreadId thread) { return send(thread, signal_from_self()); }

STROBO_INTERPOSE(int, raise, int number) {
  return number == kSamplingSignal && send_to_thread(platform::own_thread_id()) ? 0 : libc().raise(number);
}

STROBO_INTERPOSE(int, pthread_kill, pthread_t thread, int number) {
  return number == kSamplingSignal && send_to_thread(id_of(thread)) ? 0 : libc().pthread_kill(thread, number);
}

STROBO_INTERPOSE(int, tgkill, pid_t process, pid_t thread, int number) {
  const bool ours = number == kSamplingSignal && static_cast<uint32_t>(process) == platform::process_id();
  return ours && send_to_thread(thread) ? 0 : libc().tgkill(process, thread, number);
}

STROBO_INTERPOSE(int, pthread_sigqueue, pthread_t thread, int number, sigval value) {
  if (number == kSamplingSignal) {
    siginfo_t info = signal_from_self();
    info.si_code = SI_QUEUE;
    info.si_value = value;
    if (send(id_of(thread), info)) return 0;
  }
  return libc().pthread_sigqueue(thread, number, value);
}

STROBO_INTERPOSE(int, sigpending, sigset_t* set) {
  const int result = libc().sigpending(set);
  if (result != 0 || !is_in_charge() || is_muted()) return result;
  bits_of(*set) &= ~kSamplingSignalBit;
  if (has_held_signal() && program_blocks_sampling_signal(kernel_mask())) bits_of(*set) |= kSamplingSignalBit;
  return 0;
}

// Sampling goes on until such a signal really comes, so a signalfd for every signal costs nothing.
STROBO_INTERPOSE(int, signalfd, int file, const sigset_t* set, int flags) {
  const int result = libc().signalfd(file, set, flags);
  if (result >= 0 && (bits_of(*set) & kSamplingSignalBit) != 0 && is_in_charge()) {
    has_signalfd.store(true);
    if (has_held_signal()) platform::nudge_thread(platform::own_thread_id());
  }
  return result;
}

}  // namespace strobo::agent
