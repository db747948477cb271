#include "platform/macos/descriptors.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>

#include "dialect.h"
#include "platform/files.h"
#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

// Each is a descriptor plus one, or 0. One is entered after it is opened and leaves before it is closed, so a `fork` at
// the wrong moment only leaks it.
constinit std::array<std::atomic<int>, 96> private_files{};

void replace_private(int old_entry, int new_entry) {
  for (std::atomic<int>& place : private_files) {
    if (int expected = old_entry; place.compare_exchange_strong(expected, new_entry)) return;
  }
}

bool is_at_size_limit(int file) {
  rlimit limit{};
  struct stat status{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY || fstat(file, &status) != 0 ||
      !S_ISREG(status.st_mode)) {
    return false;
  }
  const off_t position = (fcntl(file, F_GETFL) & O_APPEND) != 0 ? status.st_size : lseek(file, 0, SEEK_CUR);
  return position >= 0 && static_cast<rlim_t>(position) >= limit.rlim_cur;
}

}  // namespace

int copy_out_of_the_way(int file) {
  constexpr int kHigh = 192;  // The usual limit is 256.
  const int copy = fcntl(file, F_DUPFD_CLOEXEC, kHigh);
  return copy >= 0 ? copy : fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int keep_private(int file) {
  if (file < 0) return file;
  const int copy = copy_out_of_the_way(file);
  close(file);
  if (copy >= 0) replace_private(0, copy + 1);
  return copy;
}

void close_private(int file) {
  replace_private(file + 1, 0);
  close(file);
}

void close_private_after_fork() {
  for (std::atomic<int>& place : private_files) {
    if (const int entry = place.exchange(0); entry != 0) close(entry - 1);
  }
}

bool leave_shared_descriptors(std::span<intptr_t> passed) {
  std::array<int, kMaxStreams> copies{};
  if (passed.size() > copies.size()) return false;
  for (size_t index = 0; index < passed.size(); ++index) {
    copies[index] = copy_out_of_the_way(static_cast<int>(passed[index]));
    if (copies[index] >= 0) continue;
    for (const int copy : std::span(copies).first(index)) close(copy);
    return false;
  }
  std::ranges::copy(std::span(copies).first(passed.size()), passed.begin());
  return true;
}

QuietWriter::QuietWriter(int file)
    : file_(file), was_loud_(fcntl(file, F_GETNOSIGPIPE) == 0 && fcntl(file, F_SETNOSIGPIPE, 1) == 0) {}

QuietWriter::~QuietWriter() {
  if (was_loud_) fcntl(file_, F_SETNOSIGPIPE, 0);
}

// A write that only crosses the limit is cut short, and raises nothing.
ssize_t QuietWriter::write(std::span<const uint8_t> bytes) const {
  constexpr size_t kLargestWrite = 1 << 30;
  if (!is_at_size_limit(file_)) return ::write(file_, bytes.data(), std::min(bytes.size(), kLargestWrite));
  errno = EFBIG;
  return -1;
}

const char* error_text(int error) { return error >= 0 && error < sys_nerr ? sys_errlist[error] : nullptr; }

// `getcwd` allocates if this way fails.
size_t read_working_folder(std::span<char> out) {
  const int error = errno;
  std::array<char, MAXPATHLEN> path{};
  if (const int folder = open(".", O_RDONLY | O_CLOEXEC); folder >= 0) {
    fcntl(folder, F_GETPATH, path.data());
    close(folder);
  }
  errno = error;
  return path[0] != '\0' ? TextBuffer(out).add(path.data()).view().size() + 1 : 0;
}

}  // namespace strobo::platform
