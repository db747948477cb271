#include "platform/control_client.h"

#include <algorithm>
#include <map>
#include <system_error>

#include "platform/control_socket.h"
#include "platform/launch.h"
#include "platform/windows/control_names.h"
#include "platform/windows/pipe.h"
#include "platform/windows/processes.h"
#include "platform/windows/timeouts.h"
#include "platform/windows/unicode.h"
// After windows.h.
#include <tlhelp32.h>

namespace strobo::platform {
namespace {

[[noreturn]] void throw_error(DWORD error, const std::string& what) {
  if (error == ERROR_ACCESS_DENIED) throw std::system_error(std::make_error_code(std::errc::permission_denied), what);
  throw std::system_error(static_cast<int>(error), std::system_category(), what);
}

// The program may only identify its caller, not act as it.
OwnedHandle open_pipe(const ControlName& name) {
  constexpr DWORD kPatienceMs = 2000;
  for (;;) {
    OwnedHandle pipe(CreateFileW(name.pipe().data(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                                 FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, nullptr));
    if (pipe || GetLastError() != ERROR_PIPE_BUSY || WaitNamedPipeW(name.pipe().data(), kPatienceMs) == 0) return pipe;
  }
}

}  // namespace

uint64_t own_pid_space() { return kOnlyPidSpace; }

std::vector<uint32_t> list_descendants(uint32_t pid) {
  std::multimap<uint32_t, uint32_t> children;
  const OwnedHandle all(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{.dwSize = sizeof entry};
  for (BOOL has = Process32FirstW(all.get(), &entry); has != 0; has = Process32NextW(all.get(), &entry)) {
    children.emplace(entry.th32ParentProcessID, entry.th32ProcessID);
  }
  std::vector<uint32_t> found;
  for (size_t visited = 0;; pid = found[visited++]) {
    while (const auto child = children.extract(pid)) {
      if (parent_of(child.mapped()) == pid && process_is_alive(child.mapped())) found.push_back(child.mapped());
    }
    if (visited == found.size()) return found;
  }
}

std::string default_control_folder() {
  std::array<char, kMaxPathSize> path{};
  TextBuffer text(path);
  add_default_control_folder(text);
  return path.data();
}

std::vector<std::string> default_control_folders() { return {default_control_folder()}; }

void prepare_control_folder(const std::string& path) {
  if (const int error = make_control_folder(path.c_str())) throw_error(-error, "cannot listen in " + path);
}

std::vector<ControlSocket> list_control_sockets(const std::string& folder) {
  std::vector<ControlSocket> sockets;
  WIN32_FIND_DATAW file{};
  HANDLE search = FindFirstFileW(WidePath(folder + "\\*").c_str(), &file);
  if (search == INVALID_HANDLE_VALUE) {
    if (GetLastError() == ERROR_PATH_NOT_FOUND || GetLastError() == ERROR_FILE_NOT_FOUND) return sockets;
    throw_error(GetLastError(), "cannot read " + folder);
  }
  do {
    const std::string file_name = to_utf8(file.cFileName);
    if (const std::optional<ControlName> name = ControlName::of_file(file_name)) {
      sockets.push_back({std::string(folder).append("\\").append(file_name), name->pid, kOnlyPidSpace,
                         to_unix_time(file.ftLastWriteTime), name->serial});
    }
  } while (FindNextFileW(search, &file) != 0);
  FindClose(search);
  return sockets;
}

struct ControlClient::State {
  State(Pipe* its_pipe, uint32_t its_pid) : pipe(its_pipe), pid(its_pid) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { pipe->destroy(); }

  Pipe* pipe;
  uint32_t pid;
  bool has_failed = false;
};

ControlClient::ControlClient(std::unique_ptr<State> state) : state_(std::move(state)) {}
ControlClient::ControlClient(ControlClient&&) noexcept = default;
ControlClient& ControlClient::operator=(ControlClient&&) noexcept = default;
ControlClient::~ControlClient() = default;

std::optional<ControlClient> ControlClient::connect(const ControlSocket& socket) {
  const std::string cannot = "cannot reach process " + std::to_string(socket.pid);
  OwnedHandle handle = open_pipe({socket.pid, socket.serial});
  if (!handle && GetLastError() != ERROR_FILE_NOT_FOUND) throw_error(GetLastError(), cannot);
  // Anybody can make a pipe under the name of one that has gone. Its file is left only if the machine went down.
  if (ULONG server = 0; !handle || GetNamedPipeServerProcessId(handle.get(), &server) == 0 || server != socket.pid) {
    if (!process_is_alive(socket.pid)) DeleteFileW(WidePath(socket.path).c_str());
    return std::nullopt;
  }
  Pipe* pipe = Pipe::make(std::move(handle));
  if (pipe == nullptr) throw_error(ERROR_NOT_ENOUGH_MEMORY, cannot);
  return ControlClient(std::make_unique<State>(pipe, socket.pid));
}

uint32_t ControlClient::pid() const { return state_->pid; }
Handle ControlClient::handle() const { return number_of(state_->pipe->readiness(false)); }

// Only the program's own user can open its pipe.
std::string ControlClient::user()
    const {  // NOLINT(readability-convert-member-functions-to-static): the interface is shared.
  std::array<wchar_t, 257> name{};
  DWORD size = name.size();
  return GetUserNameW(name.data(), &size) != 0 ? to_utf8(name.data()) : "";
}

void ControlClient::send(std::string_view bytes) {
  state_->has_failed |=
      state_->pipe->send({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}) != bytes.size();
}

bool ControlClient::receive(std::string& bytes, std::vector<std::shared_ptr<HeldFile>>& /*files*/) {
  std::array<uint8_t, Pipe::kBufferSize> piece;
  for (int pieces = 0; pieces < 64; ++pieces) {
    const std::optional<size_t> size = state_->pipe->receive(piece);
    if (size.value_or(0) == 0) return size && !state_->has_failed;
    bytes.append(reinterpret_cast<const char*>(piece.data()), *size);
  }
  return true;
}

// There is only ever one folder.
FolderWatch::FolderWatch(const std::vector<std::string>& folders)
    : handle_(number_of(
          FindFirstChangeNotificationW(WidePath(folders.front()).c_str(), FALSE, FILE_NOTIFY_CHANGE_FILE_NAME))) {}

FolderWatch::~FolderWatch() {
  if (handle_ != kNoHandle) FindCloseChangeNotification(handle_of(handle_));
}

bool FolderWatch::take_change() {
  const bool has_changed = handle_ != kNoHandle && WaitForSingleObject(handle_of(handle_), 0) == WAIT_OBJECT_0;
  if (has_changed) FindNextChangeNotification(handle_of(handle_));
  return has_changed;
}

// Windows waits for at most 64 at once, so the rest are looked at every few milliseconds.
size_t wait_for_input(const std::vector<Handle>& handles, int64_t deadline) {
  std::vector<HANDLE> all;
  for (const Handle handle : handles) {
    if (handle != kNoHandle) all.push_back(handle_of(handle));
  }
  const DWORD count = std::min<size_t>(all.size(), MAXIMUM_WAIT_OBJECTS);
  for (;;) {
    const DWORD patience =
        milliseconds_until(count == all.size() ? deadline : std::min(deadline, now() + 5 * kMillisecond));
    if (count == 0 || WaitForMultipleObjects(count, all.data(), FALSE, patience) == WAIT_FAILED) Sleep(patience);
    const auto ready = std::ranges::find_if(handles, [](Handle handle) {
      return handle != kNoHandle && WaitForSingleObject(handle_of(handle), 0) == WAIT_OBJECT_0;
    });
    if (ready != handles.end() || now() >= deadline) return ready - handles.begin();
  }
}

}  // namespace strobo::platform
