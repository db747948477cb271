// Runs other programs from a test. A failure of the harness itself, such as a missed deadline, throws.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "support/wait.h"

namespace strobo::test {

struct Command {
  std::vector<std::string> argv;  // The first is looked up in PATH unless it has a slash.
  // Changes to this process's environment. A variable without a value is removed.
  std::map<std::string, std::optional<std::string>> env;
  std::filesystem::path cwd;
  std::string input;
  bool keep_input_open = false;  // For Process::write and Process::close_input.
  std::chrono::seconds deadline = kDeadline;
};

struct Outcome {
  int status = 0;  // As a shell gives it: the exit code, or 128 plus the signal.
  int signal = 0;  // The signal that ended it, or zero.
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A program in the background, in a process group of its own, with default signal handlers and nothing blocked.
// Destroying this kills whatever is left of the group.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running() const;
  void signal(int number) const;
  void signal_group(int number) const;  // What a terminal does on Ctrl-C.

  void write(const std::string& text);
  void close_input();

  // The next line without its newline, or nothing once every writer has closed the stream.
  std::optional<std::string> read_line() { return read_line(out_); }
  std::optional<std::string> read_error_line() { return read_line(err_); }

  // Closes the input and waits for this process alone. The outcome has all its output, lines already read included.
  // What its children write later can still be read by line.
  Outcome wait();

 private:
  struct Stream {
    int fd = -1;
    std::string text;
    size_t lines_end = 0;  // What read_line has given out.

    void drain();
  };

  std::optional<std::string> read_line(Stream& stream);
  void exchange(bool until_exit);
  void feed_input();

  std::string name_;
  std::chrono::steady_clock::time_point deadline_;
  pid_t pid_ = 0;
  int pid_fd_ = -1;
  int input_fd_ = -1;
  std::string unsent_input_;
  bool keep_input_open_;
  Stream out_;
  Stream err_;
};

Outcome run(const Command& command);

}  // namespace strobo::test
