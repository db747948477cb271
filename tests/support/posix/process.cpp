#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include "process_calls.h"

namespace strobo::test {
namespace {

struct Pipe {
  int reader;
  int writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (!open_pipe(ends)) throw std::system_error(errno, std::generic_category(), "pipe");
  return {ends[0], ends[1]};
}

void close_fd(int& fd) {
  if (fd >= 0) close(fd);
  fd = -1;
}

std::vector<std::string> environment_of(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = own_environment(); *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!command.env.contains(std::string(text.substr(0, text.find('='))))) entries.emplace_back(text);
  }
  for (const auto& [name, value] : command.env) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Returns an errno value. `streams` become the child's descriptors 0, 1 and 2.
int spawn(const Command& command, const std::array<int, 3>& streams, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd) posix_spawn_file_actions_adddup2(&actions, streams.at(fd), fd);
  if (!command.cwd.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.cwd.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const std::vector<std::string> environment = environment_of(command);
  const int error = posix_spawnp(&pid, command.argv[0].c_str(), &actions, &attributes, pointers_to(command.argv).data(),
                                 pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Leaves the process a zombie, so that its id and its group's cannot be reused before the destructor's kill.
siginfo_t peek_at_exit(pid_t pid) {
  siginfo_t info{};
  waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT);
  return info;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nstdout:\n" << outcome.out << "\nstderr:\n" << outcome.err;
}

Process::Process(const Command& command)
    : name_(command.argv.at(0)),
      deadline_(std::chrono::steady_clock::now() + command.deadline),
      unsent_input_(command.input),
      keep_input_open_(command.keep_input_open) {
  std::signal(SIGPIPE, SIG_IGN);  // The child may leave its input unread.
  const Pipe input = make_pipe(), out = make_pipe(), err = make_pipe();
  const int error = spawn(command, {input.reader, out.writer, err.writer}, pid_);
  for (const int fd : {input.reader, out.writer, err.writer}) close(fd);
  if (error != 0) {
    for (const int fd : {input.writer, out.reader, err.reader}) close(fd);
    throw std::system_error(error, std::generic_category(), "cannot run " + name_);
  }
  pid_fd_ = watch_exit(pid_);
  input_fd_ = input.writer;
  out_.fd = out.reader;
  err_.fd = err.reader;
  for (const int fd : {input_fd_, out_.fd, err_.fd}) fcntl(fd, F_SETFL, O_NONBLOCK);
  feed_input();
}

Process::~Process() {
  signal_group(SIGKILL);
  signal(SIGKILL);  // It may have left its group.
  waitpid(pid_, nullptr, 0);
  for (int* fd : {&pid_fd_, &input_fd_, &out_.fd, &err_.fd}) close_fd(*fd);
}

bool Process::running() const { return peek_at_exit(pid_).si_pid == 0; }
void Process::signal(int number) const { kill(pid_, number); }
void Process::signal_group(int number) const { kill(-pid_, number); }

void Process::write(const std::string& text) {
  unsent_input_ += text;
  feed_input();
}

void Process::close_input() {
  keep_input_open_ = false;
  feed_input();
}

Outcome Process::wait() {
  close_input();
  while (running()) exchange(/*until_exit=*/true);
  out_.drain();
  err_.drain();
  const siginfo_t info = peek_at_exit(pid_);
  if (info.si_code == CLD_EXITED) return {info.si_status, 0, out_.text, err_.text};
  return {128 + info.si_status, info.si_status, out_.text, err_.text};
}

std::optional<std::string> Process::read_line(Stream& stream) {
  const size_t start = stream.lines_end;
  while (stream.fd >= 0 && stream.text.find('\n', start) == std::string::npos) exchange(/*until_exit=*/false);
  if (start == stream.text.size()) return std::nullopt;
  const size_t newline = stream.text.find('\n', start);
  stream.lines_end = newline == std::string::npos ? stream.text.size() : newline + 1;
  return stream.text.substr(start, newline - start);
}

// Waits until something happens, then moves whatever bytes can be moved.
void Process::exchange(bool until_exit) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - std::chrono::steady_clock::now());
  if (left.count() <= 0) {
    throw std::runtime_error(name_ + " missed its deadline\nstdout:\n" + out_.text + "\nstderr:\n" + err_.text);
  }
  std::array<pollfd, 4> watched{{{out_.fd, POLLIN},
                                 {err_.fd, POLLIN},
                                 {unsent_input_.empty() ? -1 : input_fd_, POLLOUT},
                                 {until_exit ? pid_fd_ : -1, POLLIN}}};
  poll(watched.data(), watched.size(), static_cast<int>(std::min<int64_t>(left.count(), kLongestPollMs)));
  out_.drain();
  err_.drain();
  feed_input();
}

void Process::feed_input() {
  if (!unsent_input_.empty()) {
    const ssize_t sent = ::write(input_fd_, unsent_input_.data(), unsent_input_.size());
    if (sent >= 0) {
      unsent_input_.erase(0, sent);
    } else if (errno != EAGAIN) {
      unsent_input_.clear();
    }
  }
  if (unsent_input_.empty() && !keep_input_open_) close_fd(input_fd_);
}

void Process::Stream::drain() {
  std::array<char, 65536> buffer{};
  while (fd >= 0) {
    const ssize_t size = read(fd, buffer.data(), buffer.size());
    if (size < 0) return;
    if (size == 0) close_fd(fd);
    text.append(buffer.data(), size);
  }
}

Outcome run(const Command& command) { return Process(command).wait(); }

}  // namespace strobo::test
