#include "platform/control_client.h"

#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "platform/clock.h"
#include "platform/launch.h"
#include "platform/linux/control_folder.h"
#include "platform/linux/descriptor.h"
#include "platform/linux/session_address.h"
#include "platform/linux/syscall.h"
#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

namespace fs = std::filesystem;

struct ReceivedFile final : HeldFile {
  explicit ReceivedFile(int number) : file(number) {}
  std::string path() const override { return "/proc/self/fd/" + std::to_string(file.get()); }
  Descriptor file;
};

// A server with a thousand workers takes as many connections.
void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

uint64_t own_pid_space() { return read_pid_space(); }

std::vector<uint32_t> list_descendants(uint32_t pid) {
  std::multimap<uint32_t, uint32_t> children;
  std::error_code unreadable;
  for (const fs::path& path : fs::directory_iterator("/proc", unreadable)) {
    const uint32_t child = leading_number(path.filename().native());
    if (child != 0) children.emplace(parent_of(child), child);
  }
  std::vector<uint32_t> found;
  for (size_t visited = 0;; pid = found[visited++]) {
    while (const auto child = children.extract(pid)) {
      if (process_is_alive(child.mapped())) found.push_back(child.mapped());
    }
    if (visited == found.size()) return found;
  }
}

std::string default_control_folder() { return std::string(kDefaultControlFolder) + std::to_string(geteuid()); }

std::vector<std::string> default_control_folders() {
  std::vector<std::string> folders = {default_control_folder()};
  if (geteuid() != 0) return folders;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::path(folders[0]).parent_path(), unreadable)) {
    const std::string path = entry.path();
    const bool is_named_so = path.starts_with(kDefaultControlFolder) &&
                             path.find_first_not_of("0123456789", kDefaultControlFolder.size()) == std::string::npos;
    if (is_named_so && path != folders[0] && fs::is_directory(entry.symlink_status(unreadable)))
      folders.push_back(path);
  }
  return folders;
}

void prepare_control_folder(const std::string& path) {
  const std::string cannot = "cannot listen in " + path;
  const long folder = open_control_folder(path.c_str());
  if (folder == -EPERM) throw std::system_error(EPERM, std::generic_category(), cannot + ", which is not yours alone");
  if (folder < 0) throw std::system_error(static_cast<int>(-folder), std::generic_category(), cannot);
  close(static_cast<int>(folder));
  or_throw(access(path.c_str(), W_OK | X_OK), cannot);
}

std::vector<ControlSocket> list_control_sockets(const std::string& folder) {
  std::vector<ControlSocket> sockets;
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    const std::optional<ControlName> name = ControlName::of(path.filename().native());
    if (struct stat status{}; name && lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) {
      sockets.push_back({path, name->pid, name->space, to_ns(status.st_mtim), status.st_ino});
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) throw std::system_error(error, "cannot read " + folder);
  return sockets;
}

struct ControlClient::State {
  Descriptor socket;
  ucred peer{};
};

ControlClient::ControlClient(std::unique_ptr<State> state) : state_(std::move(state)) {}
ControlClient::ControlClient(ControlClient&&) noexcept = default;
ControlClient& ControlClient::operator=(ControlClient&&) noexcept = default;
ControlClient::~ControlClient() = default;

std::optional<ControlClient> ControlClient::connect(const ControlSocket& socket) {
  allow_many_descriptors();
  const std::string cannot = "cannot reach process " + std::to_string(socket.pid);
  const fs::path path = socket.path;
  auto state = std::make_unique<State>();
  state->socket = Descriptor(or_throw(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), cannot));
  const Descriptor folder(open(path.parent_path().c_str(), O_PATH | O_CLOEXEC));
  const sockaddr_un address = control_address(path.parent_path().native(), folder.get(), path.filename().native());
  if (::connect(state->socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (errno != ECONNREFUSED && errno != ENOENT) or_throw(-1, cannot);
    struct stat status{};
    if (lstat(path.c_str(), &status) == 0 && to_ns(status.st_mtim) < unix_time() - 60 * kSecond) unlink(path.c_str());
    return std::nullopt;
  }
  socklen_t size = sizeof state->peer;
  or_throw(getsockopt(state->socket.get(), SOL_SOCKET, SO_PEERCRED, &state->peer, &size), cannot);
  return ControlClient(std::move(state));
}

uint32_t ControlClient::pid() const { return state_->peer.pid; }
Handle ControlClient::handle() const { return state_->socket.get(); }

std::string ControlClient::user() const {
  std::array<char, 4096> room{};
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(state_->peer.uid, &entry, room.data(), room.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(state_->peer.uid);
}

void ControlClient::send(std::string_view bytes) {
  if (::send(state_->socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes))
    shutdown(state_->socket.get(), SHUT_WR);
}

bool ControlClient::receive(std::string& bytes, std::vector<std::shared_ptr<HeldFile>>& files) {
  std::array<char, 64 << 10> piece;
  for (int pieces = 0; pieces < 64; ++pieces) {
    DescriptorMessage message;
    *message.header()->msg_iov = {piece.data(), piece.size()};
    const ssize_t size = recvmsg(state_->socket.get(), message.header(), MSG_CMSG_CLOEXEC);
    if (size <= 0) return size < 0 && (errno == EAGAIN || errno == EINTR);
    bytes.append(piece.data(), size);
    if (message.descriptor() >= 0) files.push_back(std::make_shared<ReceivedFile>(message.descriptor()));
  }
  return true;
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

size_t wait_for_input(const std::vector<Handle>& handles, int64_t deadline) {
  std::vector<pollfd> waits;
  waits.reserve(handles.size());
  for (const Handle handle : handles) waits.push_back({static_cast<int>(handle), POLLIN});
  const timespec left = to_timespec(std::max<int64_t>(deadline - now(), 0));
  ppoll(waits.data(), waits.size(), &left, nullptr);
  return std::ranges::find_if(waits, [](const pollfd& wait) { return wait.revents != 0; }) - waits.begin();
}

}  // namespace strobo::platform
