#include "profile/system.h"

#include "profile/windows/wide.h"
// The rest need <windows.h> first.
#include <aclapi.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <io.h>

#include <cerrno>
#include <utility>

#include "profile/command_line.h"
#include "profile/hashing.h"

namespace strobo::profile {
namespace {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

bool fail_with_last_error() {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
      errno = ENOENT;
      break;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
      errno = EACCES;
      break;
    case ERROR_SHARING_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
      errno = EBUSY;
      break;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      errno = ENOSPC;
      break;
    case ERROR_INVALID_NAME:
      errno = EINVAL;
      break;
    default:
      errno = EIO;
  }
  return false;
}

HANDLE handle_of(std::FILE* stream) { return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream))); }

HANDLE open_existing(const std::wstring& path, DWORD access) {
  return CreateFileW(path.c_str(), access, kShareAll, nullptr, OPEN_EXISTING, 0, nullptr);
}

std::wstring full_path(const std::string& path) {
  const std::wstring wide = widened(path);
  std::wstring full(GetFullPathNameW(wide.c_str(), 0, nullptr, nullptr), L'\0');
  full.resize(GetFullPathNameW(wide.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr));
  return full;
}

// A file that is so marked goes with its last handle, however the process ends.
bool set_doomed(HANDLE file, bool is_doomed) {
  FILE_DISPOSITION_INFO disposition{is_doomed};
  return SetFileInformationByHandle(file, FileDispositionInfo, &disposition, sizeof disposition) != 0;
}

// The console's code page and mode are shared with the program that is being recorded, so they stay as they are.
bool write_to_console(HANDLE console, DWORD mode, std::string_view text) {
  const std::wstring wide = widened(text);
  const bool has_codes = text.find('\033') != std::string_view::npos;
  if (has_codes) SetConsoleMode(console, mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  DWORD written = 0;
  const bool is_written = WriteConsoleW(console, wide.data(), static_cast<DWORD>(wide.size()), &written, nullptr) != 0;
  if (has_codes) SetConsoleMode(console, mode);
  if (!is_written) errno = EIO;
  return is_written;
}

}  // namespace

std::optional<FileStamp> stamp_of(const std::string& path) {
  if (Replacement::is_stream(path)) return std::nullopt;
  HANDLE file = open_existing(widened(path), FILE_READ_ATTRIBUTES);
  if (file == INVALID_HANDLE_VALUE) return std::nullopt;
  BY_HANDLE_FILE_INFORMATION facts{};
  const bool is_regular = GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &facts) != 0;
  CloseHandle(file);
  if (!is_regular) return std::nullopt;
  return FileStamp{uint64_t{facts.nFileSizeHigh} << 32 | facts.nFileSizeLow,
                   nanoseconds_since_1970(facts.ftLastWriteTime)};
}

// Windows would send the user's credentials to the host of \\host\share.
bool is_remote_path(std::string_view path) {
  const auto is_separator = [](char letter) { return letter == '\\' || letter == '/'; };
  if (path.size() < 2 || !is_separator(path[0]) || (!is_separator(path[1]) && path[1] != '?')) return false;
  return !(path.starts_with(R"(\\?\)") && path.size() > 6 && path.substr(5, 2) == ":\\");
}

bool write_to(std::FILE* stream, std::string_view bytes) {
  if (bytes.empty()) return true;
  if (stream == stdout || stream == stderr) {
    std::fflush(stream);
    if (DWORD mode = 0; GetConsoleMode(handle_of(stream), &mode))
      return write_to_console(handle_of(stream), mode, bytes);
    _setmode(_fileno(stream), _O_BINARY);
  }
  return std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() &&
         (stream != stderr || std::fflush(stream) == 0);
}

std::string shell_quoted(std::string_view word) { return windows_quoted(word); }

struct Replacement::State {
  ~State() {
    const int reason = errno;
    if (file != nullptr) std::fclose(file);
    if (!temporary.empty()) DeleteFileW(temporary.c_str());
    errno = reason;
  }

  std::wstring target;
  std::wstring temporary;
  std::FILE* file = nullptr;
};

Replacement::Replacement(std::unique_ptr<State> state) : state_(std::move(state)) {}
Replacement::~Replacement() = default;

// NUL, CON and pipes all come to \\.\NAME. A folder counts too, so that opening it fails at once.
bool Replacement::is_stream(const std::string& path) {
  const std::wstring full = full_path(path);
  if (full.starts_with(LR"(\\.\)")) return true;
  const DWORD attributes = GetFileAttributesW(full.c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

std::unique_ptr<Replacement> Replacement::of(const std::string& path) {
  auto replacement = std::make_unique<Replacement>(std::make_unique<State>());
  State& state = *replacement->state_;
  state.target = full_path(path);
  // A link is written through, not replaced.
  if (HANDLE old = open_existing(state.target, GENERIC_WRITE); old != INVALID_HANDLE_VALUE) {
    std::wstring real(GetFinalPathNameByHandleW(old, nullptr, 0, 0) + 1, L'\0');
    real.resize(GetFinalPathNameByHandleW(old, real.data(), static_cast<DWORD>(real.size()), 0));
    CloseHandle(old);
    if (!real.empty()) state.target = real;
  } else if (GetLastError() != ERROR_FILE_NOT_FOUND) {
    fail_with_last_error();
    return nullptr;
  }

  const std::wstring temporary = state.target.substr(0, state.target.rfind(L'\\') + 1) +
                                 widened(fmt::format(".strobo-{}-{:x}.part", GetCurrentProcessId(), hash_seed()));
  HANDLE file = CreateFileW(temporary.c_str(), GENERIC_WRITE | DELETE | READ_CONTROL | WRITE_DAC, 0, nullptr,
                            CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) {
    fail_with_last_error();
    return nullptr;
  }
  state.temporary = temporary;
  set_doomed(file, true);
  const int descriptor = _open_osfhandle(reinterpret_cast<intptr_t>(file), _O_WRONLY | _O_BINARY);
  state.file = descriptor < 0 ? nullptr : _fdopen(descriptor, "wb");
  if (state.file == nullptr) {
    descriptor < 0 ? CloseHandle(file) : _close(descriptor);
    return nullptr;
  }
  replacement->copy_permissions(path);
  return replacement;
}

std::FILE* Replacement::stream() const { return state_->file; }

// Protected, so that the new file inherits nothing more from its folder.
void Replacement::copy_permissions(const std::string& path) {
  ACL* list = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (!stamp_of(path) || GetNamedSecurityInfoW(widened(path).c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION,
                                               nullptr, nullptr, &list, nullptr, &descriptor) != ERROR_SUCCESS) {
    return;
  }
  if (list != nullptr) {
    SetSecurityInfo(handle_of(state_->file), SE_FILE_OBJECT,
                    DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, nullptr, nullptr, list, nullptr);
  }
  LocalFree(descriptor);
}

bool Replacement::wait_for_disk() { return FlushFileBuffers(handle_of(state_->file)) || fail_with_last_error(); }

bool Replacement::take_place() {
  set_doomed(handle_of(state_->file), false);
  if (std::fclose(std::exchange(state_->file, nullptr)) != 0) return false;
  if (!MoveFileExW(state_->temporary.c_str(), state_->target.c_str(), MOVEFILE_REPLACE_EXISTING))
    return fail_with_last_error();
  state_->temporary.clear();
  return true;
}

}  // namespace strobo::profile
