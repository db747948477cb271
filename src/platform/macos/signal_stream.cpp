// A kqueue counts the signals that are sent to a process, but neither takes them nor says who sent them.
#include <fcntl.h>
#include <spawn.h>
#include <sys/event.h>
#include <sys/wait.h>

#include <atomic>
#include <memory>

#include "platform/posix/host.h"

namespace strobo::platform {
namespace {

std::atomic<pid_t> last_sender{0};  // Written by a handler, on the thread that then reads it.

// Lets a pending signal reach a handler. Ignoring it for a moment then drops one that waits for another thread.
pid_t take_pending(int number) {
  struct sigaction noting{}, ignoring{}, before{};
  noting.sa_sigaction = [](int, siginfo_t* info, void*) { last_sender.store(info->si_pid); };
  noting.sa_flags = SA_SIGINFO | SA_RESTART;
  ignoring.sa_handler = SIG_IGN;
  sigset_t set = 0;
  sigaddset(&set, number);
  last_sender.store(0);
  sigaction(number, &noting, &before);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  sigaction(number, &ignoring, nullptr);
  sigaction(number, &before, nullptr);
  return last_sender.load();
}

// An idle process in this group, which is sent only those signals that are for the whole group. It is `cat`, so that
// one sent to every process called "strobo" is not among them. It ends when its input closes.
class Witness {
 public:
  Witness() {
    std::array<int, 2> ends{};
    if (open_pipe(ends) != 0) return;
    const Descriptor input(ends[0]);
    never_written_ = Descriptor(ends[1]);
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_CLOEXEC_DEFAULT);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    std::string name = "cat";
    const std::array<char*, 2> arguments{name.data()};
    if (posix_spawn(&pid_, "/bin/cat", &actions, &attributes, arguments.data(), &arguments[1]) != 0) pid_ = 0;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    const struct kevent change{static_cast<uintptr_t>(pid_), EVFILT_PROC, EV_ADD | EV_CLEAR, NOTE_SIGNAL};
    if (pid_ != 0) kevent(events_.get(), &change, 1, nullptr, 0, nullptr);
  }

  ~Witness() {
    if (pid_ != 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
  }

  // The kernel does not say which signal it was. The sender goes through the group one by one.
  bool has_had_one() const {
    const timespec patience{.tv_nsec = 10'000'000};
    struct kevent event{};
    return kevent(events_.get(), nullptr, 0, &event, 1, &patience) > 0;
  }

 private:
  Descriptor events_{kqueue()}, never_written_;
  pid_t pid_ = 0;
};

}  // namespace

int watch_signals(const sigset_t& signals) {
  const int queue = kqueue();
  for (int number = 1; queue >= 0 && number < NSIG; ++number) {
    const struct kevent change{static_cast<uintptr_t>(number), EVFILT_SIGNAL, EV_ADD};
    const bool is_wanted = sigismember(&signals, number) != 0 && number != SIGKILL && number != SIGSTOP;
    if (is_wanted) kevent(queue, &change, 1, nullptr, 0, nullptr);
  }
  return queue;
}

// The kernel tells the queue just before it makes the signal pending. To ignore SIGCHLD would lose a child's status.
std::optional<TakenSignal> take_signal(const Descriptor& watch) {
  constexpr useconds_t kUntilPending = 1000;
  struct kevent event{};
  const timespec no_wait{};
  if (kevent(watch.get(), nullptr, 0, &event, 1, &no_wait) <= 0) return std::nullopt;
  const auto number = static_cast<int>(event.ident);
  if (number == SIGCHLD) return TakenSignal{number};
  usleep(kUntilPending);
  const pid_t sender = take_pending(number);
  // These two come of this process's own writes, and have no sender if they were being ignored.
  return TakenSignal{number, sender == 0 && (number == SIGPIPE || number == SIGXFSZ) ? getpid() : sender};
}

void send_signal(pid_t process, const TakenSignal& signal) { kill(process, signal.number); }

std::function<bool(int)> start_signal_witness() {
  return [witness = std::make_shared<Witness>()](int /*signal*/) { return witness->has_had_one(); };
}

}  // namespace strobo::platform
