#include "platform/launch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "platform/clock.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/preload.h"
#include "platform/linux/signal_witness.h"
#include "platform/linux/syscall.h"
#include "platform/program_file.h"
#include "platform/session_memory.h"

namespace strobo::platform {
namespace {

namespace fs = std::filesystem;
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

std::string variable(std::string_view name) {
  const char* value = getenv(std::string(name).c_str());
  return value != nullptr ? value : "";
}

void set_variable(std::string_view name, const std::string& value) {
  setenv(std::string(name).c_str(), value.c_str(), 1);
}

// The user's own libraries stay in front, and so reach the agent as they would the C library.
std::string preload_with(const std::string& agent) {
  const std::string before = variable(kPreloadVariable);
  std::string memory(before.size() + 1, '\0');
  TextBuffer others(memory);
  add_other_libraries(others, before);
  return std::string(others.view()) + (others.view().empty() ? "" : ":") + agent;
}

// The agent's own request to be let in front of AddressSanitizer loses to a program that has default options too.
bool loads_asan(const std::string& program) {
  constexpr size_t kWhereLibrariesAreNamed = size_t{256} << 10;
  std::string head(kWhereLibrariesAreNamed, '\0');
  std::ifstream(program, std::ios::binary).read(head.data(), static_cast<std::streamsize>(head.size()));
  return head.starts_with("\177ELF") && head.find("libasan.so") != std::string::npos;
}

std::string readable_agent_path() {
  const std::string path = agent_path();
  or_throw(access(path.c_str(), R_OK), "cannot read the agent library " + path);
  return path;
}

// LD_PRELOAD has no way to quote a separator, and expands some words after a dollar sign.
bool can_be_preloaded(const std::string& path) { return path.find_first_of(" :$") == std::string::npos; }

// Returns only if it fails.
void exec_with_agent(const std::vector<std::string>& arguments, const std::string& agent,
                     const std::vector<Variable>& variables) {
  set_variable(kPreloadVariable, preload_with(agent));
  for (const auto& [name, value] : variables) set_variable(name, value);
  if (loads_asan(find_command(arguments[0])))
    set_variable("ASAN_OPTIONS", "verify_asan_link_order=0:" + variable("ASAN_OPTIONS"));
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

std::string agent_path() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/strobo" / kAgentFileName;
}

struct Launch::State {
  std::string loadable_agent_path();
  void pass_on(const signalfd_siginfo& signal);
  void reap();

  std::vector<int> inherited = inherited_descriptors();
  std::vector<Descriptor> placeholders;
  sigset_t original_mask{};
  sighandler_t original_child_handler = SIG_DFL;
  Descriptor signals, agent_folder;
  std::optional<SignalWitness> witness;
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
  state_->signals = Descriptor(or_throw(signalfd(-1, &passed, SFD_CLOEXEC | SFD_NONBLOCK), "cannot watch for signals"));
  state_->witness.emplace();
}

// From here on Ctrl-C is for us. A full disk or a closed pipe stays an error and not a signal.
Launch::~Launch() {
  state_->witness.reset();
  for (signalfd_siginfo signal{}; read(state_->signals.get(), &signal, sizeof signal) > 0;) {
  }
  sigaddset(&state_->original_mask, SIGXFSZ);
  sigaddset(&state_->original_mask, SIGPIPE);
  sigprocmask(SIG_SETMASK, &state_->original_mask, nullptr);
}

std::string Launch::State::loadable_agent_path() {
  const fs::path path = readable_agent_path();
  if (can_be_preloaded(path)) return path;
  agent_folder = Descriptor(open(path.parent_path().c_str(), O_PATH | O_CLOEXEC));
  return fs::path("/proc") / std::to_string(getpid()) / "fd" / std::to_string(agent_folder.get()) / kAgentFileName;
}

void Launch::start(const std::vector<std::string>& arguments, const std::string& session_address,
                   const std::vector<Variable>& variables) {
  const std::string cannot_run = "cannot run " + arguments[0];
  const std::string agent = state_->loadable_agent_path();
  std::array<int, 2> ends{};
  or_throw(pipe2(ends.data(), O_CLOEXEC), cannot_run);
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

void Launch::State::pass_on(const signalfd_siginfo& signal) {
  const int number = static_cast<int>(signal.ssi_signo);
  const auto sender = static_cast<pid_t>(signal.ssi_pid);
  if (number == SIGCHLD || end) return;
  const bool is_groups = witness->also_got(number);
  const bool is_terminals = signal.ssi_code == SI_KERNEL && (is_groups || number == SIGINT || number == SIGQUIT);
  if (is_terminals || (is_groups && getpgid(pid) == getpgrp()) || sender == getpid() || sender == pid) return;
  if (signal.ssi_code == SI_QUEUE) {
    sigqueue(pid, number, {.sival_ptr = reinterpret_cast<void*>(signal.ssi_ptr)});
  } else {
    kill(pid, number);
  }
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
  const timespec timeout = to_timespec(std::max<int64_t>(deadline - now(), 0));
  ppoll(watched.data(), watched.size(), &timeout, nullptr);
  signalfd_siginfo signal{};
  if (read(state_->signals.get(), &signal, sizeof signal) <= 0) return Event::kNothing;
  state_->reap();
  state_->pass_on(signal);
  // The shell must see us stop when the command stops as a job. A plain SIGSTOP may be undone for the command alone.
  state_->asked_to_stop |= signal.ssi_signo == SIGTSTP;
  if (state_->stopped_by == SIGTSTP || (state_->asked_to_stop && state_->stopped_by != 0) ||
      (state_->end && signal.ssi_signo == SIGTSTP)) {
    state_->stopped_by = 0;
    state_->asked_to_stop = false;
    return Event::kAskedToSuspend;
  }
  return asks_to_end(static_cast<int>(signal.ssi_signo)) ? Event::kAskedToEnd : Event::kNothing;
}

void Launch::suspend() {
  sigset_t set{};
  sigaddset(&set, SIGTSTP);
  raise(SIGTSTP);
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
  sigprocmask(SIG_BLOCK, &set, nullptr);
}

const std::optional<CommandEnd>& Launch::end() const { return state_->end; }

// No process of ours stays to hold a folder open, so the loader is told to search it.
void become_with_agent(const std::vector<std::string>& arguments, const std::vector<Variable>& variables) {
  fs::path agent = readable_agent_path();
  if (agent.string().find_first_of(":;$") != std::string::npos) {
    throw std::system_error(EINVAL, std::generic_category(),
                            "the loader cannot take a path with ':', ';' or '$': " + agent.string());
  }
  if (!can_be_preloaded(agent)) {
    const std::string others = variable("LD_LIBRARY_PATH");
    set_variable("LD_LIBRARY_PATH", others + (others.empty() ? "" : ":") + agent.parent_path().string());
    agent = agent.filename();
  }
  exec_with_agent(arguments, agent, variables);
  throw std::system_error(errno, std::generic_category(), "cannot run " + arguments[0]);
}

void end_like(const CommandEnd& end) {
  if (end.signalled) {
    // The core worth having is the command's.
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t set{};
    sigaddset(&set, end.code);
    signal(end.code, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, nullptr);
    raise(end.code);
  }
  std::exit(end.signalled ? kShellsSignalBase + end.code : end.code);
}

// A process whose main thread has left looks like a zombie, but still has threads.
bool process_is_alive(uint32_t pid) {
  std::ifstream status("/proc/" + std::to_string(pid) + "/status");
  bool is_zombie = false;
  for (std::string line; std::getline(status, line);) {
    is_zombie |= line.starts_with("State:\tZ");
    if (line.starts_with("Threads:")) return !is_zombie || line != "Threads:\t1";
  }
  return false;
}

std::string mapped_file(uint32_t pid, const std::string& name) {
  std::ifstream maps("/proc/" + std::to_string(pid) + "/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with('/' + name)) return line.substr(line.find('/'));
  }
  return "";
}

std::string working_folder(uint32_t pid) {
  std::error_code gone;
  return fs::read_symlink("/proc/" + std::to_string(pid) + "/cwd", gone);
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
