// Every call goes straight to the kernel, so that the hooks for a program's files never see one.
#include "platform/control_socket.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "platform/linux/control_folder.h"
#include "platform/linux/session_address.h"
#include "platform/linux/signals.h"
#include "platform/modules.h"

namespace strobo::platform {
namespace {

// The C library keeps this one for itself and sends it only to threads, so none that is taken was meant for the
// program.
constexpr int kWakeSignal = 32;

int error_of(long result) { return result < 0 ? static_cast<int>(-result) : 0; }

int keep(long result, Descriptor& descriptor) {
  descriptor = result < 0 ? kNoDescriptor : result;
  return error_of(result);
}

void release(Descriptor& descriptor) {
  if (descriptor != kNoDescriptor) sys(SYS_close, std::exchange(descriptor, kNoDescriptor));
}

// A process that is killed, or calls `exec`, cannot remove its own.
void sweep(Descriptor folder, uint64_t space) {
  alignas(dirent) std::array<char, 4096> entries{};
  for (long size = 0; space != 0 && (size = sys(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
    for (long at = 0; at < size; at += reinterpret_cast<const dirent*>(&entries[at])->d_reclen) {
      const char* file = &entries[at + offsetof(dirent, d_name)];
      const std::optional<ControlName> name = ControlName::of(file + (file[0] == '.' ? 1 : 0));
      if (name && name->space == space && sys(SYS_getpgid, name->pid) == -ESRCH) sys(SYS_unlinkat, folder, file, 0);
    }
  }
}

std::optional<size_t> moved(long result) {
  if (result == -EAGAIN || result == -EINTR) return 0;
  return result > 0 ? std::optional<size_t>(result) : std::nullopt;
}

}  // namespace

uint64_t pid_space() { return read_pid_space(); }

std::span<uint32_t> read_ancestors(std::span<uint32_t> pids) {
  // A /proc from another namespace would tell of strangers.
  const bool has_view = parent_of(process_id()) == parent_process_id();
  size_t count = 0;
  for (uint32_t pid = parent_process_id(); pid != 0 && count < pids.size(); pid = has_view ? parent_of(pid) : 0) {
    pids[count++] = pid;
  }
  return pids.first(count);
}

void add_default_control_folder(TextBuffer& path) { path.add(kDefaultControlFolder).add(sys(SYS_geteuid)); }

// It listens before it has its name, so a caller that finds it is never refused.
int ControlListener::open(const char* folder) {
  constexpr int kBacklog = 64;
  const ControlName own{process_id(), pid_space()};
  TextBuffer hidden(name_);
  const char* name = own.add_to(hidden.add(".")).c_str() + 1;
  TextBuffer(path_).add(folder).add("/").add(name);
  int error = keep(open_control_folder(folder), folder_);
  if (error == 0) error = keep(sys(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), socket_);
  if (error == 0) {
    sys(SYS_flock, folder_, LOCK_SH | LOCK_NB);  // So that systemd does not clean the folder.
    sys(SYS_fchmod, socket_, S_IRUSR | S_IWUSR);
    sys(SYS_unlinkat, folder_, hidden.c_str(), 0);
    const sockaddr_un address = control_address(folder, static_cast<int>(folder_), hidden.view());
    error = error_of(sys(SYS_bind, socket_, &address, sizeof address));
  }
  if (error == 0) error = error_of(sys(SYS_listen, socket_, kBacklog));
  if (error == 0) error = error_of(sys(SYS_renameat, folder_, hidden.c_str(), folder_, name));
  if (error == 0) {
    sweep(folder_, own.space);
  } else {
    close();
  }
  return error;
}

void ControlListener::close() {
  if (socket_ != kNoDescriptor) sys(SYS_unlinkat, folder_, &name_[1], 0);
  release(socket_);
  release(folder_);
}

void ControlListener::withdraw() const { sys(SYS_unlinkat, AT_FDCWD, path_.data(), 0); }

std::optional<ControlListener::Caller> ControlListener::accept() const {
  const long socket = sys(SYS_accept4, socket_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  // With no descriptor to spare, the caller would keep this thread spinning.
  if (socket < 0 && socket != -EAGAIN) Doorbell().wait(0, now() + 100 * kMillisecond);
  if (socket < 0) return std::nullopt;
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool is_known = sys(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return Caller{socket, is_known && (peer.uid == 0 || peer.uid == sys(SYS_geteuid))};
}

// `read` takes no descriptors that a caller sends.
std::optional<size_t> receive_some(Descriptor socket, std::span<uint8_t> bytes) {
  return moved(sys(SYS_read, socket, bytes.data(), bytes.size()));
}

std::optional<size_t> send_some(Descriptor socket, std::span<const uint8_t> bytes, Descriptor passed) {
  if (passed == kNoDescriptor) return moved(sys(SYS_sendto, socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
  DescriptorMessage message;
  message.descriptor() = static_cast<int>(passed);
  *message.header()->msg_iov = {const_cast<uint8_t*>(bytes.data()), bytes.size()};
  return moved(sys(SYS_sendmsg, socket, message.header(), MSG_NOSIGNAL));
}

void close_socket(Descriptor socket) { release(socket); }

// The kernel refuses more entries than the process may have descriptors, so unused ones are left out.
void wait_for_sockets(std::span<SocketWait> waits, int64_t deadline) {
  std::array<pollfd, kMaxSocketWaits> entries{};
  size_t count = 0;
  for (const SocketWait& wait : waits) {
    if (wait.socket != kNoDescriptor)
      entries[count++] = {static_cast<int>(wait.socket), static_cast<short>(wait.to_send ? POLLOUT : POLLIN)};
  }
  timespec left = to_timespec(std::max<int64_t>(deadline - now(), 0));
  const long result = sys(SYS_ppoll, entries.data(), count, deadline == kNever ? nullptr : &left, nullptr, 0);
  if (result < 0 && result != -EINTR) Doorbell().wait(0, now() + 100 * kMillisecond);
  count = 0;
  for (SocketWait& wait : waits) wait.is_ready = wait.socket != kNoDescriptor && entries[count++].revents != 0;
}

int Waker::open() {
  const SignalMask mask = signal_bit(kWakeSignal);
  change_signal_mask(SIG_BLOCK, mask);
  const Lock lock(mutex_);
  thread_ = own_thread_id();
  return keep(sys(SYS_signalfd4, -1, &mask, sizeof mask, SFD_NONBLOCK | SFD_CLOEXEC), signals_);
}

void Waker::close() {
  release(signals_);
  const Lock lock(mutex_);
  thread_ = 0;
}

void Waker::clear() const {
  for (signalfd_siginfo signal{}; sys(SYS_read, signals_, &signal, sizeof signal) > 0;) {
  }
}

void Waker::wake() {
  const Lock lock(mutex_);
  if (thread_ != 0) sys(SYS_tgkill, process_id(), thread_, kWakeSignal);
}

int open_module_file(uint64_t address, Descriptor& file) {
  ModuleScratch scratch;
  LoadedModule module;
  if (!describe_module(address, scratch, module) || !module.path.starts_with('/')) return ENOENT;
  // This one opens also after a new release has replaced the file.
  const bool is_program = getauxval(AT_PHDR) - module.start < module.end - module.start && getauxval(AT_BASE) != 0;
  std::array<char, kMaxPathSize> path{};
  TextBuffer(path).add(is_program ? "/proc/thread-self/exe" : module.path);
  return keep(sys(SYS_openat, AT_FDCWD, path.data(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), file);
}

}  // namespace strobo::platform
