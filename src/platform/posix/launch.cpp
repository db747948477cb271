#include "platform/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "platform/clock.h"
#include "platform/posix/host.h"
#include "platform/posix/variables.h"
#include "platform/program_file.h"
#include "platform/session_memory.h"

namespace strobo::platform {
namespace {

constexpr int kShellsSignalBase = 128;

// All but those that report our own faults, and those by which a terminal keeps a background job in its place.
sigset_t passed_signals() {
  sigset_t set{};
  sigfillset(&set);
  for (const int own : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTTIN, SIGTTOU}) sigdelset(&set, own);
  return set;
}

bool asks_to_end(int signal) { return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT; }

std::vector<int> inherited_descriptors() {
  constexpr int kHighestLookedAt = 1023;
  std::vector<int> found;
  for (int number = STDERR_FILENO + 1; number <= kHighestLookedAt; ++number) {
    if (fcntl(number, F_GETFD) == 0) found.push_back(number);
  }
  return found;
}

std::string readable_agent_path() {
  const std::string path = agent_path();
  or_throw(access(path.c_str(), R_OK), "cannot read the agent library " + path);
  return path;
}

// Returns only if it fails.
void exec_with_agent(const std::vector<std::string>& arguments, const std::string& agent,
                     const std::vector<Variable>& variables) {
  for (const auto& [name, value] : variables) set_variable(name, value);
  preload_in_environment(agent, find_command(arguments[0]));
  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) words.push_back(const_cast<char*>(argument.c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
}

int64_t to_ns(const timeval& time) { return time.tv_sec * kSecond + time.tv_usec * kMicrosecond; }

}  // namespace

bool CommandEnd::is_ordinary() const { return code == 0 || asks_to_end(signalled ? code : code - kShellsSignalBase); }

std::string find_command(const std::string& name) {
  const char* folders = getenv("PATH");
  std::string buffer(search_buffer_size(name.c_str(), folders), '\0');
  return search_program(name.c_str(), folders, buffer);
}

struct Launch::State {
  void pass_on(const TakenSignal& signal);
  void reap();

  std::vector<int> inherited = inherited_descriptors();
  std::vector<Descriptor> placeholders;
  sigset_t original_mask{};
  void (*original_child_handler)(int) = SIG_DFL;
  Descriptor signals, agent_folder;
  std::function<bool(int)> was_groups;
  pid_t pid = -1;
  int stopped_by = 0;
  bool asked_to_stop = false;
  std::optional<CommandEnd> end;
};

Launch::Launch() : state_(std::make_unique<State>()) {
  // A standard stream that is closed stays so for the command, and none of our files takes its number.
  for (int number = 0; number <= STDERR_FILENO; ++number) {
    if (fcntl(number, F_GETFD) < 0) state_->placeholders.emplace_back(open("/dev/null", O_RDWR | O_CLOEXEC));
  }
  const sigset_t passed = passed_signals();
  sigprocmask(SIG_BLOCK, &passed, &state_->original_mask);
  state_->original_child_handler = signal(SIGCHLD, SIG_DFL);
  state_->signals = Descriptor(or_throw(watch_signals(passed), "cannot watch for signals"));
  state_->was_groups = start_signal_witness();
}

// From here on Ctrl-C is for us. A full disk or a closed pipe stays an error and not a signal.
Launch::~Launch() {
  state_->was_groups = nullptr;
  while (take_signal(state_->signals)) {
  }
  sigaddset(&state_->original_mask, SIGXFSZ);
  sigaddset(&state_->original_mask, SIGPIPE);
  sigprocmask(SIG_SETMASK, &state_->original_mask, nullptr);
}

void Launch::start(const std::vector<std::string>& arguments, const std::string& session_address,
                   const std::vector<Variable>& variables) {
  const std::string cannot_run = "cannot run " + arguments[0];
  const std::string agent = name_for_loader(readable_agent_path(), &state_->agent_folder);
  std::array<int, 2> ends{};
  or_throw(open_pipe(ends), cannot_run);
  const Descriptor errors(ends[0]);
  {
    const Descriptor error_pipe(ends[1]);
    state_->pid = or_throw(fork(), cannot_run);
    if (state_->pid == 0) {
      set_variable(kSessionVariable, session_address);
      signal(SIGCHLD, state_->original_child_handler);
      sigprocmask(SIG_SETMASK, &state_->original_mask, nullptr);
      exec_with_agent(arguments, agent, variables);
      const int error = errno;
      _exit(write(error_pipe.get(), &error, sizeof error) > 0 ? 1 : 2);
    }
  }
  if (int error = 0; read(errors.get(), &error, sizeof error) > 0) {
    waitpid(state_->pid, nullptr, 0);
    throw std::system_error(error, std::generic_category(), cannot_run);
  }
  // Whoever is at the other end of a pipe must see it close when the command closes it.
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(nothing.get(), stream);
  for (const int number : state_->inherited) close(number);
}

void Launch::State::pass_on(const TakenSignal& signal) {
  const int number = signal.number;
  const pid_t sender = signal.sender;
  if (number == SIGCHLD || end) return;
  const bool is_groups = was_groups(number);
  const bool is_terminals = signal.is_from_kernel && (is_groups || number == SIGINT || number == SIGQUIT);
  if (is_terminals || (is_groups && getpgid(pid) == getpgrp()) || sender == getpid() || sender == pid) return;
  send_signal(pid, signal);
}

void Launch::State::reap() {
  int status = 0;
  rusage usage{};
  if (end || wait4(pid, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage) != pid) return;
  stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
  if (WIFSTOPPED(status) || WIFCONTINUED(status)) return;
  end = CommandEnd{WIFSIGNALED(status), WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status),
                   to_ns(usage.ru_utime) + to_ns(usage.ru_stime)};
}

Launch::Event Launch::wait(int64_t deadline, Handle wake_handle) {
  std::array<pollfd, 2> watched{{{state_->signals.get(), POLLIN}, {static_cast<int>(wake_handle), POLLIN}}};
  poll_until(watched, deadline);
  const std::optional<TakenSignal> signal = take_signal(state_->signals);
  if (!signal) return Event::kNothing;
  state_->reap();
  state_->pass_on(*signal);
  // The shell must see us stop when the command stops as a job. A plain SIGSTOP may be undone for the command alone.
  state_->asked_to_stop |= signal->number == SIGTSTP;
  if (state_->stopped_by == SIGTSTP || (state_->asked_to_stop && state_->stopped_by != 0) ||
      (state_->end && signal->number == SIGTSTP)) {
    state_->stopped_by = 0;
    state_->asked_to_stop = false;
    return Event::kAskedToSuspend;
  }
  return asks_to_end(signal->number) ? Event::kAskedToEnd : Event::kNothing;
}

void Launch::suspend() {
  sigset_t set{};
  sigaddset(&set, SIGTSTP);
  raise(SIGTSTP);
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
  sigprocmask(SIG_BLOCK, &set, nullptr);
}

const std::optional<CommandEnd>& Launch::end() const { return state_->end; }

void become_with_agent(const std::vector<std::string>& arguments, const std::vector<Variable>& variables) {
  exec_with_agent(arguments, name_for_loader(readable_agent_path(), nullptr), variables);
  throw std::system_error(errno, std::generic_category(), "cannot run " + arguments[0]);
}

void end_like(const CommandEnd& end) {
  if (end.signalled) {
    // The core worth having is the command's.
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    forbid_core_dump();
    sigset_t set{};
    sigaddset(&set, end.code);
    signal(end.code, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, nullptr);
    raise(end.code);
  }
  std::exit(end.signalled ? kShellsSignalBase + end.code : end.code);
}

std::optional<TerminalSize> status_terminal() {
  termios modes{};
  winsize size{};
  if (tcgetattr(STDERR_FILENO, &modes) != 0 || (modes.c_lflag & ICANON) == 0 || variable("TERM") == "dumb" ||
      tcgetpgrp(STDERR_FILENO) != getpgrp() || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) {
    return std::nullopt;
  }
  return TerminalSize{size.ws_row, size.ws_col};
}

}  // namespace strobo::platform
