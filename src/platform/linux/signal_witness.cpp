#include "platform/linux/signal_witness.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

namespace strobo::platform {
namespace {

// It ends when the line closes, however its parent has gone.
[[noreturn]] void bear_witness(int line) {
  prctl(PR_SET_NAME, "signal-witness");  // Not "strobo", or a signal sent by name would seem to be the group's.
  dup2(line, 0);
  closefrom(1);
  for (int signal = 0; read(0, &signal, sizeof signal) == sizeof signal;) {
    sigset_t set{};
    sigaddset(&set, signal);
    // The sender goes through the group one by one.
    const timespec patience{.tv_nsec = 10'000'000};
    const bool got = sigtimedwait(&set, nullptr, &patience) == signal;
    send(0, &got, sizeof got, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalWitness::SignalWitness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  line_ = Descriptor(ends[0]);
  const Descriptor other_end(ends[1]);
  pid_ = fork();
  if (pid_ == 0) bear_witness(other_end.get());
}

SignalWitness::~SignalWitness() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool SignalWitness::also_got(int signal) const {
  bool got = false;
  return send(line_.get(), &signal, sizeof signal, MSG_NOSIGNAL) > 0 && read(line_.get(), &got, sizeof got) > 0 && got;
}

}  // namespace strobo::platform
