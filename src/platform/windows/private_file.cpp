#include "platform/private_file.h"

#include <algorithm>
#include <array>
#include <random>
#include <stdexcept>
#include <system_error>

#include "platform/windows/process_user.h"
#include "platform/windows/unicode.h"

namespace strobo::platform {
namespace {

// Not sharing the right to write is the lock. A handle with the right to delete would keep fopen out, so files are
// renamed and removed by their paths.
constexpr DWORD kShared = FILE_SHARE_READ | FILE_SHARE_DELETE;
constexpr size_t kPieceSize = size_t{1} << 20;

[[noreturn]] void fail(const std::string& what, DWORD error = GetLastError()) {
  throw std::system_error(static_cast<int>(error), std::system_category(), what);
}

OwnedHandle open_existing(const std::string& path, DWORD access) {
  return OwnedHandle(
      CreateFileW(to_wide(path).c_str(), access, kShared | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0, nullptr));
}

std::wstring temporary_name_beside(const std::string& path) {
  return to_wide(path.substr(0, path.find_last_of("\\/:") + 1) + ".strobo-" + std::to_string(std::random_device()()));
}

OwnedHandle create_private(const std::wstring& path) {
  const ProcessUser user(GetCurrentProcess());
  alignas(DWORD) std::array<std::byte, sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE> bytes{};
  auto* list = reinterpret_cast<ACL*>(bytes.data());
  SECURITY_DESCRIPTOR descriptor{};
  if (user.sid() == nullptr || !InitializeAcl(list, static_cast<DWORD>(bytes.size()), ACL_REVISION) ||
      !AddAccessAllowedAce(list, ACL_REVISION, FILE_ALL_ACCESS, user.sid()) ||
      !InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION) ||
      !SetSecurityDescriptorDacl(&descriptor, TRUE, list, FALSE) ||
      !SetSecurityDescriptorControl(&descriptor, SE_DACL_PROTECTED, SE_DACL_PROTECTED)) {
    return {};
  }
  SECURITY_ATTRIBUTES attributes{sizeof attributes, &descriptor, FALSE};
  return OwnedHandle(CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE, kShared, &attributes, CREATE_NEW,
                                 FILE_ATTRIBUTE_NORMAL, nullptr));
}

OVERLAPPED place_at(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

// A file that is open cannot be replaced, but can be moved aside. Returns the error.
DWORD replace(const std::wstring& source, const std::string& path) {
  const std::wstring target = to_wide(path);
  if (MoveFileExW(source.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING)) return ERROR_SUCCESS;
  const DWORD refusal = GetLastError();
  if ((GetFileAttributesW(target.c_str()) & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_READONLY)) != 0) return refusal;
  const std::wstring aside = temporary_name_beside(path);
  if (!MoveFileExW(target.c_str(), aside.c_str(), 0)) return GetLastError();
  if (MoveFileExW(source.c_str(), target.c_str(), 0)) {
    DeleteFileW(aside.c_str());
    return ERROR_SUCCESS;
  }
  const DWORD error = GetLastError();
  MoveFileExW(aside.c_str(), target.c_str(), 0);
  return error;
}

}  // namespace

struct PrivateFile::State {
  ~State() {
    if (!temporary_name.empty()) DeleteFileW(temporary_name.c_str());
  }

  OwnedHandle file;
  std::string cannot_write;
  std::wstring temporary_name;
  bool is_stream = false;
  uint64_t size = 0;
};

PrivateFile::PrivateFile(std::unique_ptr<State> state) : state_(std::move(state)) {}
PrivateFile::PrivateFile(PrivateFile&&) noexcept = default;
PrivateFile& PrivateFile::operator=(PrivateFile&&) noexcept = default;
PrivateFile::~PrivateFile() = default;

PrivateFile PrivateFile::create_beside(const std::string& path) {
  auto state = std::make_unique<State>();
  state->cannot_write = "cannot write " + path;
  const std::wstring name = temporary_name_beside(path);
  state->file = create_private(name);
  if (!state->file) fail(state->cannot_write);
  state->temporary_name = name;
  return PrivateFile(std::move(state));
}

PrivateFile PrivateFile::open_stream(const std::string& path) {
  auto state = std::make_unique<State>();
  state->cannot_write = "cannot write " + path;
  state->is_stream = true;
  state->file = open_existing(path, GENERIC_WRITE);
  if (!state->file) fail(state->cannot_write);
  return PrivateFile(std::move(state));
}

void PrivateFile::check_replaceable(const std::string& path) {
  if (open_existing(path, GENERIC_WRITE)) return;
  const DWORD error = GetLastError();
  if (error == ERROR_FILE_NOT_FOUND) return;
  if (error != ERROR_SHARING_VIOLATION) fail("cannot write " + path, error);
  throw std::runtime_error("another `strobo record` is writing " + path +
                           ", or a program has locked it; choose a different file with -o");
}

uint64_t PrivateFile::size() const { return state_->size; }

void PrivateFile::append(std::string_view bytes) {
  for (size_t done = 0; done < bytes.size();) {
    OVERLAPPED place = place_at(state_->size + done);
    DWORD written = 0;
    if (!WriteFile(state_->file.get(), &bytes[done], static_cast<DWORD>(std::min(bytes.size() - done, kPieceSize)),
                   &written, state_->is_stream ? nullptr : &place)) {
      const DWORD error = GetLastError();
      FILE_END_OF_FILE_INFO end{};
      end.EndOfFile.QuadPart = static_cast<LONGLONG>(state_->size);
      SetFileInformationByHandle(state_->file.get(), FileEndOfFileInfo, &end, sizeof end);
      fail(state_->cannot_write, error);
    }
    done += written;
  }
  state_->size += bytes.size();
}

void PrivateFile::append_from(const PrivateFile& other, uint64_t offset) {
  std::string buffer(kPieceSize, '\0');
  for (DWORD size = 0; offset < other.size(); offset += size) {
    OVERLAPPED place = place_at(offset);
    if (!ReadFile(other.state_->file.get(), buffer.data(), kPieceSize, &size, &place) || size == 0)
      fail(state_->cannot_write);
    append(std::string_view(buffer).substr(0, size));
  }
}

// A reader, such as `strobo report` or a virus scanner, pins the old file for a moment.
void PrivateFile::rename_to(const std::string& path) {
  constexpr int kTries = 200;
  constexpr DWORD kPauseMs = 10;
  DWORD error = replace(state_->temporary_name, path);
  for (int tries = 1; error == ERROR_SHARING_VIOLATION && tries < kTries; ++tries) {
    Sleep(kPauseMs);
    error = replace(state_->temporary_name, path);
  }
  if (error != ERROR_SUCCESS) fail(state_->cannot_write, error);
  state_->temporary_name.clear();
}

// Wine forgets the volume of a file that has been renamed.
bool PrivateFile::is_at(const std::string& path) const {
  const OwnedHandle other = open_existing(path, FILE_READ_ATTRIBUTES);
  BY_HANDLE_FILE_INFORMATION ours{};
  BY_HANDLE_FILE_INFORMATION there{};
  FILE_STANDARD_INFO standing{};
  return other && GetFileInformationByHandle(state_->file.get(), &ours) &&
         GetFileInformationByHandle(other.get(), &there) &&
         (ours.dwVolumeSerialNumber == 0 || ours.dwVolumeSerialNumber == there.dwVolumeSerialNumber) &&
         ours.nFileIndexHigh == there.nFileIndexHigh && ours.nFileIndexLow == there.nFileIndexLow &&
         !(GetFileInformationByHandleEx(other.get(), FileStandardInfo, &standing, sizeof standing) &&
           standing.DeletePending);
}

// An open handle could keep the command from building the file again, so none is held. A file on a share is given back
// all the same: names are read from one only if a program has just been seen to run from there.
std::optional<std::string> hold_file(const std::string& path) {
  return path.starts_with(R"(\\)") ? std::optional(path) : std::nullopt;
}

}  // namespace strobo::platform
