#include <sys/signalfd.h>

#include <memory>

#include "platform/linux/signal_witness.h"
#include "platform/posix/host.h"

namespace strobo::platform {

int watch_signals(const sigset_t& signals) { return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK); }

std::optional<TakenSignal> take_signal(const Descriptor& watch) {
  signalfd_siginfo signal{};
  if (read(watch.get(), &signal, sizeof signal) <= 0) return std::nullopt;
  return TakenSignal{static_cast<int>(signal.ssi_signo), static_cast<pid_t>(signal.ssi_pid),
                     signal.ssi_code == SI_KERNEL,
                     signal.ssi_code == SI_QUEUE ? std::optional(signal.ssi_ptr) : std::nullopt};
}

void send_signal(pid_t process, const TakenSignal& signal) {
  if (signal.value) {
    sigqueue(process, signal.number, {.sival_ptr = reinterpret_cast<void*>(*signal.value)});
  } else {
    kill(process, signal.number);
  }
}

std::function<bool(int)> start_signal_witness() {
  return [witness = std::make_shared<SignalWitness>()](int signal) { return witness->also_got(signal); };
}

}  // namespace strobo::platform
