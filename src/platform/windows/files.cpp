#include "platform/files.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "platform/clock.h"
#include "platform/compiler.h"
#include "platform/text_buffer.h"
#include "platform/windows/errors.h"
#include "platform/windows/user_only.h"
#include "platform/windows/wide_text.h"

namespace strobo::platform {
namespace {

using Path = std::array<char, kMaxPathSize + 64>;

STROBO_THREAD_LOCAL PerThread<std::array<char, 160>> error_text;

OwnedHandle create_private(const char* path) {
  return OwnedHandle(CreateFileW(WidePath(path).c_str(), GENERIC_WRITE, FILE_SHARE_READ, UserOnly().attributes(),
                                 CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
}

int move_file(const char* from, const char* to) {
  return error_unless(MoveFileExW(WidePath(from).c_str(), WidePath(to).c_str(), MOVEFILE_REPLACE_EXISTING));
}

int seek(Descriptor file, uint64_t offset) {
  LARGE_INTEGER place{};
  place.QuadPart = static_cast<int64_t>(offset);
  return error_unless(SetFilePointerEx(handle_of(file), place, nullptr, FILE_BEGIN));
}

// A file always has its bytes or its end at hand. So has a pipe whose writer has gone.
std::optional<DWORD> bytes_in_pipe(Descriptor stream) {
  DWORD count = 0;
  return PeekNamedPipe(handle_of(stream), nullptr, 0, nullptr, &count, nullptr) != 0 ? std::optional(count)
                                                                                     : std::nullopt;
}

}  // namespace

const char* describe_error(int error) {
  if (error > 0) return error == ENOTSUP ? "Not supported on Windows" : std::strerror(error);
  std::array<wchar_t, 512> wide{};
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK, nullptr,
                 -error, 0, wide.data(), wide.size(), nullptr);
  std::wstring_view text = wide.data();
  text.remove_suffix(text.size() - (text.find_last_not_of(L". ") + 1));
  return text.empty() ? TextBuffer(*error_text).add("Error ").add(-error).c_str() : narrow(text, *error_text).data();
}

int write_all(Descriptor descriptor, std::span<const uint8_t> bytes, int /*patience_ms*/) {
  constexpr size_t kLargestWrite = 16 << 20;
  for (DWORD written = 0; !bytes.empty(); bytes = bytes.subspan(written)) {
    if (WriteFile(handle_of(descriptor), bytes.data(), std::min(bytes.size(), kLargestWrite), &written, nullptr) == 0)
      return last_error();
    if (written == 0) Sleep(1);  // A pipe that does not wait is full.
  }
  return 0;
}

int replace_file(const char* path, std::span<const uint8_t> bytes) {
  if (const WidePath full(path); std::wstring_view(full.c_str()).starts_with(LR"(\\.\)")) {
    const OwnedHandle device(CreateFileW(full.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                         OPEN_EXISTING, 0, nullptr));
    return device ? write_all(number_of(device.get()), bytes) : last_error();
  }
  std::string_view folder = path;
  folder.remove_suffix(file_name_of(folder).size());
  Path temporary{};
  TextBuffer(temporary).add(folder).add(".strobo-").add(own_thread_id()).add("-").add(now(), 16);
  OwnedHandle file = create_private(temporary.data());
  if (!file) return last_error();
  int error = write_all(number_of(file.get()), bytes);
  file = {};
  if (error == 0) error = move_file(temporary.data(), path);
  if (error != 0) DeleteFileW(WidePath(temporary.data()).c_str());
  return error;
}

void move_aside_if_newer(const char* path, int64_t unix_time, const char* suffix) {
  WIN32_FILE_ATTRIBUTE_DATA file{};
  if (GetFileAttributesExW(WidePath(path).c_str(), GetFileExInfoStandard, &file) == 0 ||
      (file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 || to_unix_time(file.ftLastWriteTime) < unix_time) {
    return;
  }
  Path aside{};
  move_file(path, TextBuffer(aside).add(path).add(suffix).c_str());
}

bool make_absolute(const char* path, std::span<char> out) {
  const DWORD error = GetLastError();
  const size_t size = narrow(WidePath(path).c_str(), out).size();
  SetLastError(error);
  return size != 0 && size + 4 < out.size();
}

// A file that another writer has open cannot be moved.
int create_exclusive_file(const char* path, Descriptor& file) {
  move_aside_if_newer(path, 0, ".old");
  OwnedHandle created = create_private(path);
  if (!created) return GetLastError() == ERROR_FILE_EXISTS ? -ERROR_SHARING_VIOLATION : last_error();
  file = number_of(created.release());
  return 0;
}

int write_at(Descriptor file, uint64_t offset, std::span<const uint8_t> bytes) {
  const int error = seek(file, offset);
  return error != 0 ? error : write_all(file, bytes);
}

int resize_file(Descriptor file, uint64_t size) {
  const int error = seek(file, size);
  return error != 0 ? error : error_unless(SetEndOfFile(handle_of(file)));
}

void close_descriptor(Descriptor descriptor) { CloseHandle(handle_of(descriptor)); }

bool is_open(Descriptor descriptor) {
  return descriptor > 0 && GetFileType(handle_of(descriptor)) != FILE_TYPE_UNKNOWN;
}

// An anonymous pipe cannot be waited for.
size_t wait_for_stream(std::span<const Descriptor> streams, size_t first, int64_t deadline) {
  for (; now() < deadline; Sleep(1)) {
    for (size_t i = first; i < first + streams.size(); ++i) {
      const Descriptor stream = streams[i % streams.size()];
      if (stream != kNoDescriptor && bytes_in_pipe(stream) != 0U) return i % streams.size();
    }
  }
  return streams.size();
}

size_t read_some(Descriptor stream, std::span<uint8_t> bytes) {
  DWORD size = std::min<size_t>(bytes.size(), bytes_in_pipe(stream).value_or(MAXDWORD));
  return ReadFile(handle_of(stream), bytes.data(), size, &size, nullptr) != 0 ? size : 0;
}

void complain(const char* message) {
  std::array<char, 512> line{};
  const std::string_view text = TextBuffer(line).add("strobo: ").add(message).add("\r\n").view();
  const std::array wide = widen<line.size()>(text);
  HANDLE stream = GetStdHandle(STD_ERROR_HANDLE);
  if (DWORD written = 0;
      WriteConsoleW(stream, wide.data(), std::wstring_view(wide.data()).size(), &written, nullptr) == 0) {
    write_all(number_of(stream), {reinterpret_cast<const uint8_t*>(text.data()), text.size()});
  }
}

}  // namespace strobo::platform
