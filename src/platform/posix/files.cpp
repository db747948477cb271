#include "platform/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "dialect.h"
#include "platform/clock.h"
#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

using Path = std::array<char, kMaxPathSize + 64>;
constexpr int kCreateNew = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
constexpr mode_t kPrivate = 0600;

int write_and_close(int file, std::span<const uint8_t> bytes) {
  constexpr int kPatienceMs = 5000;
  if (file < 0) return errno;
  const int error = write_all(file, bytes, kPatienceMs);
  return close(file) != 0 && error == 0 ? errno : error;
}

}  // namespace

const char* describe_error(int error) {
  const char* text = error_text(error);
  return text != nullptr ? text : "Unknown error";
}

int write_all(Descriptor descriptor, std::span<const uint8_t> bytes, int patience_ms) {
  const QuietWriter writer(static_cast<int>(descriptor));
  while (!bytes.empty()) {
    const ssize_t written = writer.write(bytes);
    if (written >= 0) {
      bytes = bytes.subspan(written);
    } else if (errno == EAGAIN && (fcntl(static_cast<int>(descriptor), F_GETFL) & O_NONBLOCK) != 0) {
      pollfd stream{.fd = static_cast<int>(descriptor), .events = POLLOUT};
      if (poll(&stream, 1, patience_ms) == 0) return ETIMEDOUT;
    } else if (errno != EINTR) {
      return writer.swallow(errno);
    }
  }
  return 0;
}

int replace_file(const char* path, std::span<const uint8_t> bytes) {
  // A link such as /dev/stdout stands for an open file, which must not be replaced by another.
  const bool names_descriptor =
      std::string_view(path).starts_with("/dev/") || std::string_view(path).starts_with("/proc/");
  Path target{};
  if (!names_descriptor && realpath(path, target.data()) != nullptr) path = target.data();
  if (struct stat status{}; lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    // Without O_NONBLOCK, a pipe that nobody reads would hold the caller for ever.
    return write_and_close(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_CLOEXEC, kPrivate), bytes);
  }
  std::string_view folder = path;
  folder.remove_suffix(folder.size() - (folder.rfind('/') + 1));
  Path temporary{};
  TextBuffer(temporary).add(folder).add(".strobo-").add(own_thread_id()).add("-").add(now(), 16);
  const int file = open(temporary.data(), kCreateNew, kPrivate);
  if (file < 0) return errno;
  int error = write_and_close(file, bytes);
  if (error == 0 && rename(temporary.data(), path) != 0) error = errno;
  if (error != 0) unlink(temporary.data());
  return error;
}

void move_aside_if_newer(const char* path, int64_t unix_time, const char* suffix) {
  struct stat status{};
  if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || modified_at(status) < unix_time) return;
  Path aside{};
  rename(path, TextBuffer(aside).add(path).add(suffix).c_str());
}

bool make_absolute(const char* path, std::span<char> out) {
  const size_t folder_size = path[0] != '/' ? read_working_folder(out) : 0;
  if (folder_size != 0) out[folder_size - 1] = '/';
  return folder_size < out.size() &&
         folder_size + TextBuffer(out.subspan(folder_size)).add(path).view().size() + 1 < out.size();
}

int create_exclusive_file(const char* path, Descriptor& file) {
  if (const int earlier = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC); earlier >= 0) {
    const bool is_in_use = flock(earlier, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(earlier);
    if (is_in_use) return EBUSY;
    move_aside_if_newer(path, 0, ".old");
  }
  file = open(path, kCreateNew, kPrivate);
  if (file < 0) return errno;
  flock(static_cast<int>(file), LOCK_EX | LOCK_NB);
  return 0;
}

int write_at(Descriptor file, uint64_t offset, std::span<const uint8_t> bytes) {
  return lseek(static_cast<int>(file), static_cast<off_t>(offset), SEEK_SET) < 0 ? errno : write_all(file, bytes);
}

int resize_file(Descriptor file, uint64_t size) {
  return ftruncate(static_cast<int>(file), static_cast<off_t>(size)) == 0 ? 0 : errno;
}

void close_descriptor(Descriptor descriptor) { close(static_cast<int>(descriptor)); }

bool is_open(Descriptor descriptor) {
  return descriptor >= 0 && descriptor <= INT32_MAX && fcntl(static_cast<int>(descriptor), F_GETFD) >= 0;
}

size_t wait_for_stream(std::span<const Descriptor> streams, size_t first, int64_t deadline) {
  std::array<pollfd, kMaxStreams> waits{};
  for (size_t i = 0; i < streams.size(); ++i) waits[i] = {.fd = static_cast<int>(streams[i]), .events = POLLIN};
  for (int64_t left = 0; (left = deadline - now()) > 0;) {
    const auto milliseconds = static_cast<int>(std::min(left, kSecond) / kMillisecond + 1);
    if (poll(waits.data(), streams.size(), milliseconds) < 0 && errno != EINTR) break;
    for (size_t i = first; i < first + streams.size(); ++i) {
      if (waits[i % streams.size()].revents != 0) return i % streams.size();
    }
  }
  return streams.size();
}

size_t read_some(Descriptor stream, std::span<uint8_t> bytes) {
  ssize_t size = 0;
  while ((size = read(static_cast<int>(stream), bytes.data(), bytes.size())) < 0 && errno == EINTR) continue;
  return std::max<ssize_t>(size, 0);
}

void complain(const char* message) {
  std::array<char, 512> line{};
  const std::string_view text = TextBuffer(line).add("strobo: ").add(message).add("\n").view();
  write_all(STDERR_FILENO, {reinterpret_cast<const uint8_t*>(text.data()), text.size()});
}

}  // namespace strobo::platform
