// What the files of this folder that run outside the profiled process need from each system.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "platform/posix/descriptor.h"

namespace strobo::platform {

// Here, no descriptor outlives `exec`. Those that are numbers are negative on failure, and errno says why.

// In the system's signal_stream.cpp.

// It is readable when one of these has come. They must be blocked before it is read.
int watch_signals(const sigset_t& signals);

struct TakenSignal {
  int number = 0;
  pid_t sender = 0;               // If it is known.
  bool is_from_kernel = false;    // As a terminal's are, where the system tells.
  std::optional<uint64_t> value;  // That of `sigqueue`.
};
std::optional<TakenSignal> take_signal(const Descriptor& watch);
void send_signal(pid_t process, const TakenSignal& signal);

// The result tells whether a signal that has just been taken was sent to the whole process group.
std::function<bool(int)> start_signal_witness();

// In its processes.cpp.

std::multimap<uint32_t, uint32_t> children_by_parent();
int open_pipe(std::array<int, 2>& ends);
void forbid_core_dump();
void poll_until(std::span<pollfd> waits, int64_t deadline);

// For holding a file, and a path that leads to it while it is held.
int open_to_hold(const std::string& path);
std::string path_of_descriptor(int file);

// In its agent_loading.cpp. These throw if the loader could not take the agent.

// What the loader is given for the agent's `path`. If there is a `holder`, it stays open while the command runs.
std::string name_for_loader(const std::string& path, Descriptor* holder);
void preload_in_environment(const std::string& agent, const std::string& program);

// In its desktop.cpp.

std::string usual_cache_folder();  // From the home folder.
std::string usual_browser();       // A command. Throws if there is no display.

// In its control_calls.cpp.

// Returns what the system's open_control_folder does.
long open_folder_to_listen(const std::string& path);

// It does not block. One that is not open has failed.
Descriptor connect_locally(const std::string& path);

struct Peer {
  uint32_t pid = 0;
  uid_t user = 0;
};
int read_peer(const Descriptor& socket, Peer& peer);

// As `send` and `recv`. The first raises no signal; the second sets `file` if one has come.
ssize_t send_quietly(const Descriptor& socket, std::string_view bytes);
ssize_t receive_with_file(const Descriptor& socket, std::span<char> bytes, Descriptor& file);

}  // namespace strobo::platform
