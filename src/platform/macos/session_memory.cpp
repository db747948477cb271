// SIGNAL-SAFE.
#include "platform/session_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "platform/clock.h"
#include "platform/macos/session_name.h"

namespace strobo::platform {
namespace {

// Set before the recorder starts. It stays empty in the host itself.
constinit SessionName attached{};

// Any thread sets it; a race only asks once more. kNever once the host is gone, since its pid may come back.
std::atomic<int64_t> next_question{0};

}  // namespace

// Its size is set once and for all. With the host gone, anybody could have made another of that name.
void* attach_session_memory(std::string_view address, size_t size) {
  const SessionName name = session_name(address);
  const int file = shm_open(name.data(), O_RDWR);
  if (file < 0) return nullptr;
  struct stat status{};
  const bool is_ours =
      fstat(file, &status) == 0 && status.st_uid == geteuid() && status.st_size >= static_cast<off_t>(size);
  void* memory = is_ours ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) return nullptr;
  attached = name;
  return memory;
}

void Lifeline::hold() { word_.store(process_id()); }

// macOS marks no word, so each process asks now and then. A host that was killed has left the name behind.
bool Lifeline::broken() const {
  const int64_t due = next_question.load();
  if (attached[0] == '\0' || now() < due) return due == kNever;
  const int error = errno;
  const bool is_gone = kill(static_cast<pid_t>(word_.load()), 0) != 0 && errno == ESRCH;
  if (is_gone) shm_unlink(attached.data());
  errno = error;
  next_question.store(is_gone ? kNever : now() + 50 * kMillisecond);
  return is_gone;
}

}  // namespace strobo::platform
