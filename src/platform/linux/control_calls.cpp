#include <sys/inotify.h>

#include <filesystem>

#include "platform/control_client.h"
#include "platform/linux/control_folder.h"
#include "platform/linux/session_address.h"
#include "platform/posix/host.h"

namespace strobo::platform {

uint64_t own_pid_space() { return read_pid_space(); }

long open_folder_to_listen(const std::string& path) { return open_control_folder(path.c_str()); }

Descriptor connect_locally(const std::string& path) {
  const std::filesystem::path parts = path;
  const Descriptor folder(open(parts.parent_path().c_str(), O_PATH | O_CLOEXEC));
  const sockaddr_un address = control_address(parts.parent_path().native(), folder.get(), parts.filename().native());
  Descriptor own(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!own.is_open() || connect(own.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return own;
}

int read_peer(const Descriptor& socket, Peer& peer) {
  ucred found{};
  socklen_t size = sizeof found;
  const int result = getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &found, &size);
  peer = {static_cast<uint32_t>(found.pid), found.uid};
  return result;
}

ssize_t send_quietly(const Descriptor& socket, std::string_view bytes) {
  return send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

ssize_t receive_with_file(const Descriptor& socket, std::span<char> bytes, Descriptor& file) {
  DescriptorMessage message;
  *message.header()->msg_iov = {bytes.data(), bytes.size()};
  const ssize_t size = recvmsg(socket.get(), message.header(), MSG_CMSG_CLOEXEC);
  file = Descriptor(message.descriptor());
  return size;
}

FolderWatch::FolderWatch(const std::vector<std::string>& folders) : handle_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  for (const std::string& folder : folders) inotify_add_watch(static_cast<int>(handle_), folder.c_str(), IN_MOVED_TO);
}

FolderWatch::~FolderWatch() { close(static_cast<int>(handle_)); }

bool FolderWatch::take_change() {
  bool has_changed = false;
  for (std::array<char, 4096> events{}; read(static_cast<int>(handle_), events.data(), events.size()) > 0;)
    has_changed = true;
  return has_changed;
}

}  // namespace strobo::platform
