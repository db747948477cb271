// SIGNAL-SAFE, as far as on_library_signal reaches.
#include "platform/own_handler.h"

#include <strings.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "c_library.h"
#include "platform/linux/restarts.h"
#include "platform/linux/signals.h"
#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

// Written before the handler is installed.
void (*take_interrupt)(const Interrupt&) = nullptr;
// The actions that it has replaced, oldest first. Each is written before the count that includes it.
struct Replaced {
  KernelAction action;
  std::atomic<bool> is_spent{false};
};
constinit std::array<Replaced, 8> replaced;
std::atomic<size_t> replaced_count{0};

void end_process_by(int number) {
  const KernelAction by_default;
  sys(SYS_rt_sigaction, number, &by_default, nullptr, sizeof by_default.mask);
  sys(SYS_tgkill, process_id(), own_thread_id(), number);
}

// Does what the kernel would have done.
void pass_on(int number, siginfo_t* info, ucontext_t* context) {
  // A handler that had replaced this one may in turn pass it on to here. The kernel zeroes the unused end of `info`.
  const size_t visits = reinterpret_cast<uint8_t*>(info)[sizeof *info - 1]++;
  const size_t count = replaced_count.load();
  if (visits >= count) return;
  auto& [earlier, is_spent] = replaced[count - 1 - visits];
  if (earlier.handler == reinterpret_cast<uint64_t>(SIG_IGN)) return;
  if (earlier.handler == 0 || ((earlier.flags & SA_RESETHAND) != 0 && is_spent.exchange(true))) {
    if (visits == 0 && number != SIGURG && number != SIGWINCH) end_process_by(number);
    return;
  }
  if ((earlier.flags & SA_RESTART) == 0) undo_restart(*context);
  const SignalMask own = (earlier.flags & SA_NODEFER) != 0 ? 0 : signal_bit(number);
  change_signal_mask(SIG_SETMASK, bits_of(context->uc_sigmask) | earlier.mask | own);
  reinterpret_cast<void (*)(int, siginfo_t*, void*)>(earlier.handler)(number, info, context);
}

}  // namespace

void on_library_signal(int number, siginfo_t* info, void* raw_context) {
  auto* context = static_cast<ucontext_t*>(raw_context);
  const std::optional<Interrupt> interrupt = decode_interrupt(*info, context);
  if (interrupt) take_interrupt(*interrupt);
  undo_unwanted_restart(*context, interrupt);
  if (!interrupt) pass_on(number, info, context);
}

bool can_carry_interrupts(int signal) {
  for (const int usable : {SIGURG, SIGWINCH, SIGPROF, SIGVTALRM, SIGALRM, SIGUSR1, SIGUSR2, SIGSTKFLT, SIGPWR}) {
    if (signal == usable) return true;
  }
  return signal >= SIGRTMIN && signal <= SIGRTMAX;
}

int signal_named(std::string_view name) {
  const auto take = [&](std::string_view word) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): both are as long as that.
    const bool found = name.size() >= word.size() && strncasecmp(name.data(), word.data(), word.size()) == 0;
    name.remove_prefix(found ? word.size() : 0);
    return found;
  };
  take("SIG");
  for (int number = 1; number < NSIG; ++number) {
    const char* known = signal_name(number);
    if (known != nullptr && name.size() == strlen(known) && take(known)) return number;
  }
  const int base = take("RTMIN") ? SIGRTMIN : take("RTMAX") ? SIGRTMAX : 0;
  if (base != 0 && name.empty()) return base;
  const int sign = base == 0 || take("+") ? 1 : take("-") ? -1 : 0;
  const bool is_number = !name.empty() && name.size() <= 2 && name.find_first_not_of("0123456789") == name.npos;
  return is_number && sign != 0 ? base + sign * static_cast<int>(leading_number(name)) : -1;
}

int interrupt_signal() { return sampling_signal(); }

void choose_interrupt_signal(int signal) { expect_sampling_handler(signal); }

bool install_interrupt_handler(void (*on_interrupt)(const Interrupt&)) {
  const int signal = sampling_signal();
  KernelAction present;
  sys(SYS_rt_sigaction, signal, nullptr, &present, sizeof present.mask);
  if (present.handler == reinterpret_cast<uint64_t>(on_library_signal)) return true;
  take_interrupt = on_interrupt;
  const size_t place = std::min(replaced_count.load(), replaced.size() - 1);
  replaced[place].action = present;
  replaced[place].is_spent.store(false);
  replaced_count.store(place + 1);
  struct sigaction action{};
  action.sa_sigaction = on_library_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  bits_of(action.sa_mask) = ~SignalMask{0};
  if (install_action(signal, action) != 0) return false;
  expect_sampling_handler(signal);
  return true;
}

}  // namespace strobo::platform
