#include "platform/control_client.h"

#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "dialect.h"
#include "platform/clock.h"
#include "platform/launch.h"
#include "platform/posix/control_names.h"
#include "platform/posix/host.h"

namespace strobo::platform {
namespace {

namespace fs = std::filesystem;

struct ReceivedFile final : HeldFile {
  explicit ReceivedFile(Descriptor received) : file(std::move(received)) {}
  std::string path() const override { return path_of_descriptor(file.get()); }
  Descriptor file;
};

// A server with a thousand workers takes as many connections.
void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
  // macOS may refuse its own "unlimited".
  constexpr rlim_t kOpenMax = 10240;
  limit.rlim_cur = limit.rlim_max != RLIM_INFINITY ? limit.rlim_max : std::max(limit.rlim_cur, kOpenMax);
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

std::vector<uint32_t> list_descendants(uint32_t pid) {
  std::multimap<uint32_t, uint32_t> children = children_by_parent();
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
  const long folder = open_folder_to_listen(path);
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
      sockets.push_back({path, name->pid, name->space, modified_at(status), status.st_ino});
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) throw std::system_error(error, "cannot read " + folder);
  return sockets;
}

struct ControlClient::State {
  Descriptor socket;
  Peer peer;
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
  state->socket = connect_locally(socket.path);
  if (!state->socket.is_open()) {
    if (errno != ECONNREFUSED && errno != ENOENT) or_throw(-1, cannot);
    struct stat status{};
    if (lstat(path.c_str(), &status) == 0 && modified_at(status) < unix_time() - 60 * kSecond) unlink(path.c_str());
    return std::nullopt;
  }
  or_throw(read_peer(state->socket, state->peer), cannot);
  return ControlClient(std::move(state));
}

uint32_t ControlClient::pid() const { return state_->peer.pid; }
Handle ControlClient::handle() const { return state_->socket.get(); }

std::string ControlClient::user() const {
  std::array<char, 4096> room{};
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(state_->peer.user, &entry, room.data(), room.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(state_->peer.user);
}

void ControlClient::send(std::string_view bytes) {
  if (send_quietly(state_->socket, bytes) != std::ssize(bytes)) shutdown(state_->socket.get(), SHUT_WR);
}

bool ControlClient::receive(std::string& bytes, std::vector<std::shared_ptr<HeldFile>>& files) {
  std::array<char, 64 << 10> piece;
  for (int pieces = 0; pieces < 64; ++pieces) {
    Descriptor file;
    const ssize_t size = receive_with_file(state_->socket, piece, file);
    if (size <= 0) return size < 0 && (errno == EAGAIN || errno == EINTR);
    bytes.append(piece.data(), size);
    if (file.is_open()) files.push_back(std::make_shared<ReceivedFile>(std::move(file)));
  }
  return true;
}

size_t wait_for_input(const std::vector<Handle>& handles, int64_t deadline) {
  std::vector<pollfd> waits;
  waits.reserve(handles.size());
  for (const Handle handle : handles) waits.push_back({static_cast<int>(handle), POLLIN});
  poll_until(waits, deadline);
  return std::ranges::find_if(waits, [](const pollfd& wait) { return wait.revents != 0; }) - waits.begin();
}

}  // namespace strobo::platform
