// A Descriptor here is the address of a Pipe.
#include "platform/control_socket.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "platform/hosting.h"
#include "platform/windows/control_names.h"
#include "platform/windows/pipe.h"
#include "platform/windows/processes.h"
#include "platform/windows/timeouts.h"
#include "platform/windows/user_only.h"

namespace strobo::platform {
namespace {

Pipe& pipe_of(Descriptor socket) { return *reinterpret_cast<Pipe*>(socket); }

int keep(Pipe* pipe, Descriptor& socket) {
  socket = pipe != nullptr ? reinterpret_cast<Descriptor>(pipe) : kNoDescriptor;
  return pipe != nullptr ? 0 : ENOMEM;
}

// The first must be ours, or another user could have chosen who may open them.
OwnedHandle make_instance(const char* file, bool is_first) {
  return OwnedHandle(
      CreateNamedPipeW(ControlName::of_file(file).value_or(ControlName{}).pipe().data(),
                       PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | (is_first ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0),
                       PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, 2 * Pipe::kBufferSize,
                       Pipe::kBufferSize, 0, UserOnly().attributes()));
}

}  // namespace

uint64_t pid_space() { return kOnlyPidSpace; }

std::span<uint32_t> read_ancestors(std::span<uint32_t> pids) {
  size_t count = 0;
  for (uint32_t pid = parent_process_id(); pid != 0 && count < pids.size(); pid = parent_of(pid)) pids[count++] = pid;
  return pids.first(count);
}

// The folder for temporary files differs between a user's logons.
void add_default_control_folder(TextBuffer& path) {
  const char* folder = trusted_variable("LOCALAPPDATA");
  if (folder == nullptr) folder = trusted_variable("TEMP");
  path.add(folder != nullptr ? folder : ".").add("\\strobo-control");
}

// It listens before it has its file, so a caller that finds it is never refused.
int ControlListener::open(const char* folder) {
  TextBuffer name(name_);
  ControlName{process_id(), static_cast<uint64_t>(now() / kMicrosecond)}.add_to(name).add(ControlName::kExtension);
  TextBuffer(path_).add(folder).add("\\").add(name.view());
  if (const int error = make_control_folder(folder)) return error;
  OwnedHandle instance = make_instance(name_.data(), true);
  if (!instance) return last_error();
  if (const int error = keep(Pipe::make(std::move(instance)), socket_)) return error;
  pipe_of(socket_).listen();

  folder_ = number_of(CreateFileW(WidePath(path_.data()).c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                  nullptr, CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr));
  const int error = folder_ != kNoDescriptor ? 0 : last_error();
  if (error != 0) close();
  return error;
}

void ControlListener::close() {
  if (folder_ != kNoDescriptor) close_descriptor(std::exchange(folder_, kNoDescriptor));
  close_socket(std::exchange(socket_, kNoDescriptor));
}

void ControlListener::withdraw() const {}

// Windows has checked the caller's user.
std::optional<ControlListener::Caller> ControlListener::accept() const {
  OwnedHandle next = make_instance(name_.data(), false);
  Descriptor socket = kNoDescriptor;
  if (next && keep(Pipe::make(pipe_of(socket_).take_connection(std::move(next))), socket) == 0)
    return Caller{socket, true};
  Sleep(100);  // The caller would keep this thread spinning.
  return std::nullopt;
}

std::optional<size_t> receive_some(Descriptor socket, std::span<uint8_t> bytes) {
  return pipe_of(socket).receive(bytes);
}

std::optional<size_t> send_some(Descriptor socket, std::span<const uint8_t> bytes, Descriptor /*passed*/) {
  return pipe_of(socket).send(bytes);
}

void close_socket(Descriptor socket) {
  if (socket != kNoDescriptor) pipe_of(socket).destroy();
}

void wait_for_sockets(std::span<SocketWait> waits, int64_t deadline) {
  static_assert(kMaxSocketWaits <= MAXIMUM_WAIT_OBJECTS);
  std::array<HANDLE, kMaxSocketWaits> events{};
  DWORD count = 0;
  for (const SocketWait& wait : waits) {
    if (wait.socket != kNoDescriptor) events[count++] = pipe_of(wait.socket).readiness(wait.to_send);
  }
  if (WaitForMultipleObjects(count, events.data(), FALSE, milliseconds_until(deadline)) == WAIT_FAILED) Sleep(100);
  count = 0;
  for (SocketWait& wait : waits) {
    wait.is_ready = wait.socket != kNoDescriptor && WaitForSingleObject(events[count++], 0) == WAIT_OBJECT_0;
  }
}

int Waker::open() {
  const Lock lock(mutex_);
  return keep(Pipe::make({}), signals_);
}

void Waker::close() {
  const Lock lock(mutex_);
  close_socket(std::exchange(signals_, kNoDescriptor));
}

void Waker::clear() const { ResetEvent(pipe_of(signals_).readiness(false)); }

void Waker::wake() {
  const Lock lock(mutex_);
  if (signals_ != kNoDescriptor) SetEvent(pipe_of(signals_).readiness(false));
}

// A module that is loaded cannot be overwritten, so the caller finds it by its path.
int open_module_file(uint64_t /*address*/, Descriptor& /*file*/) { return ENOTSUP; }

}  // namespace strobo::platform
