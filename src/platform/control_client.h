// The caller's end of the sockets of control_socket.h. Failures throw std::system_error.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/handle.h"

namespace strobo::platform {

uint64_t own_pid_space();

// The living children of a process in that space, and theirs, and so on.
std::vector<uint32_t> list_descendants(uint32_t pid);

std::string default_control_folder();

// The user's own; for root, every user's.
std::vector<std::string> default_control_folders();

// Throws unless a program of this user's could listen there.
void prepare_control_folder(const std::string& path);

struct ControlSocket {
  std::string path;
  uint32_t pid = 0;  // As its program sees it, in its own space.
  uint64_t pid_space = 0;
  // `exec` makes a new one at the same path.
  int64_t made_at = 0;  // Nanoseconds since 1970.
  uint64_t serial = 0;

  auto operator<=>(const ControlSocket&) const = default;
};

// A folder that does not exist has none.
std::vector<ControlSocket> list_control_sockets(const std::string& folder);

// A file that stays readable while this lives, even one that this process has no path to.
struct HeldFile {
  virtual ~HeldFile() = default;
  virtual std::string path() const = 0;
};

class ControlClient {
 public:
  // Nothing if nobody listens there any more. A socket that has long been so is removed.
  static std::optional<ControlClient> connect(const ControlSocket& socket);
  ControlClient(ControlClient&&) noexcept;
  ControlClient& operator=(ControlClient&&) noexcept;
  ~ControlClient();

  // The program's, as this process sees it; 0 if it cannot.
  uint32_t pid() const;
  std::string user() const;

  // It never waits, and a failure shows in what is received.
  void send(std::string_view bytes);

  // Adds what has come, and any files with it, without waiting. False once the connection is over.
  bool receive(std::string& bytes, std::vector<std::shared_ptr<HeldFile>>& files);

  Handle handle() const;

 private:
  struct State;
  explicit ControlClient(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Tells at once of a new socket, where the system allows that.
class FolderWatch {
 public:
  explicit FolderWatch(const std::vector<std::string>& folders);
  FolderWatch(const FolderWatch&) = delete;
  FolderWatch& operator=(const FolderWatch&) = delete;
  ~FolderWatch();

  bool take_change();
  Handle handle() const { return handle_; }

 private:
  Handle handle_;
};

// Returns the index of the first that has something to read, or their count at `deadline`.
size_t wait_for_input(const std::vector<Handle>& handles, int64_t deadline);

}  // namespace strobo::platform
