// The local socket on which a program listens for callers. It is for a thread with descriptors of its own, and never
// allocates. A function that can fail returns 0 or the system's error number.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "platform/files.h"
#include "platform/mutex.h"
#include "platform/text_buffer.h"

namespace strobo::platform {

// Processes in the same space know each other by the same pids. 0 if it cannot be told.
uint64_t pid_space();

// The parent first, as far as they can be seen and fit.
std::span<uint32_t> read_ancestors(std::span<uint32_t> pids);

// Where the present user's programs listen, unless they are told otherwise.
void add_default_control_folder(TextBuffer& path);

class ControlListener {
 public:
  ControlListener() = default;
  ControlListener(const ControlListener&) = delete;
  ControlListener& operator=(const ControlListener&) = delete;

  // It also removes the sockets of processes that have ended.
  int open(const char* folder);
  void close();

  // For any thread, once it is open. SIGNAL-SAFE.
  void withdraw() const;

  Descriptor descriptor() const { return socket_; }

  struct Caller {
    Descriptor socket;
    bool is_allowed;  // It is this process's user, or root.
  };
  std::optional<Caller> accept() const;

 private:
  Descriptor folder_ = kNoDescriptor, socket_ = kNoDescriptor;
  std::array<char, 48> name_{};
  std::array<char, kMaxPathSize + 48> path_{};
};

// Neither waits. They give how many bytes have moved, or nothing once the connection is over.
std::optional<size_t> receive_some(Descriptor socket, std::span<uint8_t> bytes);
std::optional<size_t> send_some(Descriptor socket, std::span<const uint8_t> bytes, Descriptor passed = kNoDescriptor);

void close_socket(Descriptor socket);

struct SocketWait {
  Descriptor socket = kNoDescriptor;  // That value is passed over.
  bool to_send = false;
  bool is_ready = false;
};
constexpr size_t kMaxSocketWaits = 64;
void wait_for_sockets(std::span<SocketWait> waits, int64_t deadline);

// Lets the program's threads end that wait, though they share no descriptor with the thread that is in it.
class Waker {
 public:
  // For the waiting thread.
  int open();
  void close();
  void clear() const;
  Descriptor descriptor() const { return signals_; }

  // For any other, with the program's signals held back.
  void wake();

 private:
  Descriptor signals_ = kNoDescriptor;
  Mutex mutex_;  // Keeps the thread alive while it is signalled.
  ThreadId thread_ = 0;
};

// For reading: the file of the executable or library at this address.
int open_module_file(uint64_t address, Descriptor& file);

}  // namespace strobo::platform
