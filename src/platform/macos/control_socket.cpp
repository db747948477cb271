#include "platform/control_socket.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/event.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <utility>

#include "platform/macos/control_folder.h"
#include "platform/macos/descriptors.h"
#include "platform/modules.h"

namespace strobo::platform {
namespace {

int number_of(Descriptor descriptor) { return static_cast<int>(descriptor); }
int error_of(int result) { return result < 0 ? errno : 0; }

// A failure that comes back at once must not keep the thread spinning.
void pause_after_failure() { Doorbell().wait(0, now() + 100 * kMillisecond); }

// A process that is killed, or calls `exec`, cannot remove its own.
void sweep(const char* path) {
  DIR* folder = opendir(path);
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder)) {
    const std::optional<ControlName> name = ControlName::of(entry->d_name + (entry->d_name[0] == '.' ? 1 : 0));
    if (name && name->space == kOnlyPidSpace && getpgid(static_cast<pid_t>(name->pid)) < 0 && errno == ESRCH) {
      unlinkat(dirfd(folder), entry->d_name, 0);
    }
  }
  closedir(folder);
}

// A message with a descriptor gets one of the last two where others would wait.
std::optional<size_t> moved(ssize_t result) {
  if (result > 0) return result;
  const bool is_early = result < 0 && (errno == EAGAIN || errno == EINTR || errno == EMSGSIZE || errno == ENOBUFS);
  return is_early ? std::optional<size_t>(0) : std::nullopt;
}

int change_waker(Descriptor queue, uint16_t flags, uint32_t note) {
  const struct kevent change{.filter = EVFILT_USER, .flags = flags, .fflags = note};
  return error_of(kevent(number_of(queue), &change, 1, nullptr, 0, nullptr));
}

}  // namespace

uint64_t pid_space() { return kOnlyPidSpace; }

std::span<uint32_t> read_ancestors(std::span<uint32_t> pids) {
  size_t count = 0;
  for (uint32_t pid = parent_process_id(); pid != 0 && count < pids.size(); ++count) {
    pid = describe_process(pids[count] = pid).value_or(proc_bsdshortinfo{}).pbsi_ppid;
  }
  return pids.first(count);
}

void add_default_control_folder(TextBuffer& path) { path.add(kDefaultControlFolder).add(geteuid()); }

// It listens before it has its name, so a caller that finds it is never refused. The connections inherit its options.
int ControlListener::open(const char* folder) {
  constexpr int kBufferSize = 256 << 10, kOn = 1;
  const ControlName own{process_id(), kOnlyPidSpace};
  decltype(path_) hidden{};
  TextBuffer hidden_path(hidden), path(path_);
  own.add_to(hidden_path.add(folder).add("/."));
  own.add_to(path.add(folder).add("/"));
  if (const int error = prepare_folder(folder)) return error;
  const int listener = keep_private(socket(AF_UNIX, SOCK_STREAM, 0));
  if (listener < 0) return errno;
  setsockopt(listener, SOL_SOCKET, SO_NOSIGPIPE, &kOn, sizeof kOn);
  setsockopt(listener, SOL_SOCKET, SO_SNDBUF, &kBufferSize, sizeof kBufferSize);
  unlink(hidden.data());
  int error = error_of(fcntl(listener, F_SETFL, O_NONBLOCK));
  if (error == 0) error = use_address(bind, listener, hidden_path.view());
  if (error == 0) error = error_of(chmod(hidden.data(), S_IRUSR | S_IWUSR));
  if (error == 0) error = error_of(listen(listener, SOMAXCONN));
  if (error == 0) error = error_of(rename(hidden.data(), path_.data()));
  if (error != 0) {
    unlink(hidden.data());
    close_private(listener);
    return error;
  }
  socket_ = listener;
  sweep(folder);
  return 0;
}

void ControlListener::close() {
  if (socket_ == kNoDescriptor) return;
  withdraw();
  close_socket(std::exchange(socket_, kNoDescriptor));
}

void ControlListener::withdraw() const { unlink(path_.data()); }

std::optional<ControlListener::Caller> ControlListener::accept() const {
  const int caller = keep_private(::accept(number_of(socket_), nullptr, nullptr));
  if (caller < 0) {
    if (errno != EAGAIN) pause_after_failure();
    return std::nullopt;
  }
  fcntl(caller, F_SETFL, O_NONBLOCK);
  uid_t user = 0;
  gid_t group = 0;
  return Caller{caller, getpeereid(caller, &user, &group) == 0 && (user == 0 || user == geteuid())};
}

std::optional<size_t> receive_some(Descriptor socket, std::span<uint8_t> bytes) {
  return moved(recv(number_of(socket), bytes.data(), bytes.size(), 0));
}

std::optional<size_t> send_some(Descriptor socket, std::span<const uint8_t> bytes, Descriptor passed) {
  constexpr size_t kLargestPiece = 1 << 20;
  const size_t size = std::min(bytes.size(), kLargestPiece);
  if (passed == kNoDescriptor) return moved(send(number_of(socket), bytes.data(), size, MSG_NOSIGNAL));
  MessageWithFile message(const_cast<uint8_t*>(bytes.data()), size, number_of(passed));
  return moved(sendmsg(number_of(socket), message.header(), MSG_NOSIGNAL));
}

void close_socket(Descriptor socket) { close_private(number_of(socket)); }

void wait_for_sockets(std::span<SocketWait> waits, int64_t deadline) {
  constexpr int64_t kLongestWait = 3600 * kSecond;
  std::array<pollfd, kMaxSocketWaits> entries{};
  std::ranges::transform(waits, entries.begin(), [](const SocketWait& wait) {
    return pollfd{number_of(wait.socket), static_cast<short>(wait.to_send ? POLLOUT : POLLIN)};
  });
  const int64_t left = std::clamp<int64_t>(deadline - now(), 0, kLongestWait);
  const int ready = poll(entries.data(), waits.size(), static_cast<int>((left + kMillisecond - 1) / kMillisecond));
  bool has_failed = ready < 0 && errno != EINTR;
  for (size_t index = 0; index < waits.size(); ++index) {
    waits[index].is_ready = entries[index].revents != 0;
    has_failed |= (entries[index].revents & POLLNVAL) != 0;  // The program has closed it.
  }
  if (has_failed) pause_after_failure();
}

// A kqueue is left out of a forked child, and closes on `exec`.
int Waker::open() {
  const Lock lock(mutex_);
  signals_ = kqueue();
  if (signals_ == kNoDescriptor) return errno;
  thread_ = own_thread_id();
  return change_waker(signals_, EV_ADD | EV_CLEAR, 0);
}

// Only if it is still ours: the program may have closed it, and opened something else.
void Waker::close() {
  const Lock lock(mutex_);
  if (thread_ != 0 && change_waker(signals_, EV_DELETE, 0) == 0) ::close(number_of(signals_));
  signals_ = kNoDescriptor;
  thread_ = 0;
}

void Waker::clear() const {
  struct kevent event{};
  const timespec no_wait{};
  if (change_waker(signals_, 0, 0) != 0) return pause_after_failure();
  kevent(number_of(signals_), nullptr, 0, &event, 1, &no_wait);
}

void Waker::wake() {
  const Lock lock(mutex_);
  if (thread_ != 0) change_waker(signals_, 0, NOTE_TRIGGER);
}

// The system's libraries are in the shared cache, and have no files.
int open_module_file(uint64_t address, Descriptor& file) {
  ModuleScratch scratch;
  LoadedModule module;
  if (!describe_module(address, scratch, module)) return ENOENT;
  const char* path = TextBuffer(scratch.name).add(module.path).c_str();
  file = ::open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  return error_of(number_of(file));
}

}  // namespace strobo::platform
