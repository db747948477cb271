#include "platform/linux/signal_witness.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <vector>

#include "platform/linux/signals.h"
#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

SignalMask pending_in(pid_t process) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  constexpr std::string_view kLabel = "ShdPnd:";
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(kLabel)) return leading_number(line.substr(kLabel.size()), 16);
  }
  return 0;
}

// glibc has `closefrom` only since 2.34, and Linux the system call since 5.9.
void close_from(int first) {
  if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
  std::error_code error;
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error))
    numbers.push_back(static_cast<int>(leading_number(entry.path().filename().native(), 10)));
  for (const int number : numbers) {
    if (number >= first) close(number);
  }
}

}  // namespace

SignalWitness::SignalWitness() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  input_ = Descriptor(ends[0]);
  never_written_ = Descriptor(ends[1]);
  pid_ = start();
}

SignalWitness::~SignalWitness() { dismiss(pid_); }

// It ends when its input closes, however this process has gone.
pid_t SignalWitness::start() const {
  const pid_t pid = fork();
  if (pid != 0) return pid;
  dup2(input_.get(), STDIN_FILENO);
  dup2(STDIN_FILENO, STDOUT_FILENO);
  close_from(STDERR_FILENO);
  std::array<char*, 1> no_variables{};
  execle("/bin/cat", "cat", nullptr, no_variables.data());
  char byte = 0;
  _exit(static_cast<int>(read(STDIN_FILENO, &byte, 1)));
}

void SignalWitness::dismiss(pid_t witness) {
  if (witness <= 0) return;
  kill(witness, SIGKILL);
  waitpid(witness, nullptr, 0);
}

bool SignalWitness::also_got(int signal) {
  // The sender goes through the group one by one.
  constexpr int kTries = 10, kPauseUs = 1000;
  const SignalMask bit = signal_bit(signal);
  for (int tried = 0; tried < kTries && (seen_ & bit) == 0; ++tried) {
    if (pending_in(pid_) == 0) {
      usleep(kPauseUs);
      continue;
    }
    // Its signals stay pending for ever, so a fresh one takes over.
    const pid_t spent = std::exchange(pid_, start());
    seen_ |= pending_in(spent);
    dismiss(spent);
  }
  return (std::exchange(seen_, seen_ & ~bit) & bit) != 0;
}

}  // namespace strobo::platform
