#include <fcntl.h>
#include <sys/event.h>

#include <mutex>

#include "platform/control_client.h"
#include "platform/macos/control_folder.h"
#include "platform/posix/host.h"

namespace strobo::platform {
namespace {

// A kqueue watches a folder only while that is open.
std::mutex watched_mutex;
std::multimap<Handle, Descriptor> watched_folders;

}  // namespace

uint64_t own_pid_space() { return kOnlyPidSpace; }

long open_folder_to_listen(const std::string& path) {
  if (const int error = prepare_folder(path.c_str())) return -error;
  if (path.size() + sizeof "/.99999-1.sock" > sizeof(sockaddr_un::sun_path)) return -ENAMETOOLONG;
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return folder >= 0 ? folder : -errno;
}

Descriptor connect_locally(const std::string& path) {
  Descriptor own(socket(AF_UNIX, SOCK_STREAM, 0));
  if (!own.is_open() || fcntl(own.get(), F_SETFD, FD_CLOEXEC) != 0 || fcntl(own.get(), F_SETFL, O_NONBLOCK) != 0)
    return {};
  const int error = use_address(connect, own.get(), path);
  if (error == 0) return own;
  errno = error;
  return {};
}

int read_peer(const Descriptor& socket, Peer& peer) {
  socklen_t size = sizeof peer.pid;
  gid_t group = 0;
  getsockopt(socket.get(), SOL_LOCAL, LOCAL_PEERPID, &peer.pid, &size);
  return getpeereid(socket.get(), &peer.user, &group);
}

ssize_t send_quietly(const Descriptor& socket, std::string_view bytes) {
  return send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

ssize_t receive_with_file(const Descriptor& socket, std::span<char> bytes, Descriptor& file) {
  MessageWithFile message(bytes.data(), bytes.size(), -1);
  const ssize_t size = recvmsg(socket.get(), message.header(), 0);
  if (size > 0 && message.file() >= 0) {
    file = Descriptor(message.file());
    fcntl(file.get(), F_SETFD, FD_CLOEXEC);
  }
  return size;
}

FolderWatch::FolderWatch(const std::vector<std::string>& folders) : handle_(kqueue()) {
  const std::scoped_lock lock(watched_mutex);
  for (const std::string& path : folders) {
    const int folder = open(path.c_str(), O_EVTONLY | O_CLOEXEC);
    if (folder < 0) continue;
    watched_folders.emplace(handle_, folder);
    const struct kevent change{static_cast<uintptr_t>(folder), EVFILT_VNODE, EV_ADD | EV_CLEAR, NOTE_WRITE};
    kevent(static_cast<int>(handle_), &change, 1, nullptr, 0, nullptr);
  }
}

FolderWatch::~FolderWatch() {
  const std::scoped_lock lock(watched_mutex);
  watched_folders.erase(handle_);
  close(static_cast<int>(handle_));
}

bool FolderWatch::take_change() {
  std::array<struct kevent, 64> events{};
  const timespec no_wait{};
  return kevent(static_cast<int>(handle_), nullptr, 0, events.data(), events.size(), &no_wait) > 0;
}

}  // namespace strobo::platform
