// One run of `strobo record`: starts the command, and moves what its processes write into the file.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "platform/launch.h"
#include "profile/code_files.h"
#include "recorder/shared_session.h"

namespace strobo::session {

// How long to go on for processes that outlive the command.
enum class Wait : uint8_t { kNone, kBusy, kAll };

struct Options {
  std::vector<std::string> command;
  std::string output;
  recorder::Settings settings;
  std::optional<int64_t> duration_ns;
  std::optional<uint64_t> ring_size;
  std::optional<int64_t> every_ns;  // The output is then a folder, which gets a new file so often.
  uint64_t keep_bytes = 1 << 30;    // Of those files together.
  Wait wait = Wait::kBusy;
  uint64_t features = 0;  // A bit for each strobo_feature, beyond the usual ones.
  uint64_t trace_size = 32 << 20;
  std::optional<std::vector<std::string>> runtimes;  // To be set up. By default, the command's own.
};

struct Progress {
  int64_t elapsed_ns = 0;
  uint64_t samples = 0;
  size_t processes = 0;
  size_t threads = 0;
  uint64_t file_size = 0;
};

struct Saved {
  bool can_be_read = false;             // It is a file, and not a device or a pipe.
  std::vector<std::string> held_files;  // See Collector.
  std::optional<std::string> earlier;   // Where an earlier recording is, if it is kept.
  profile::CodeFilesByPid code_files;
};

class Listener {
 public:
  virtual void on_progress(const Progress& progress) = 0;
  virtual void on_suspend() = 0;
  virtual void on_message(const std::string& text) = 0;
  // Once at most. The command may still be running. Returns whether the names of generated code have been stored.
  virtual bool on_saved(const Saved& saved) = 0;
  // For each file of a folder, on another thread. Without `has_time` it should not be named.
  virtual void on_part(const std::string& path, const Saved& saved, bool has_time) = 0;

 protected:
  ~Listener() = default;
};

// The command cannot be run, or could not be profiled if it were.
class CommandError : public std::runtime_error {
 public:
  CommandError(const std::string& text, int exit_status) : std::runtime_error(text), exit_status_(exit_status) {}
  int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

// Throws CommandError unless the agent can be loaded into it.
void check_command(const std::string& name);

// "allocations,memory".
std::string feature_list(uint64_t features);

// Returns when the command has ended. It throws only before the command has started. A command that succeeded but
// gave no calls to trace counts as failed.
platform::CommandEnd record(const Options& options, Listener& listener);

}  // namespace strobo::session
