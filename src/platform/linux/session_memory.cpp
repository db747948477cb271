// SIGNAL-SAFE.
#include "platform/session_memory.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <array>

#include "platform/linux/session_address.h"
#include "platform/linux/syscall.h"
#include "platform/threads.h"

namespace strobo::platform {
namespace {

long open_through_proc(std::string_view pid, std::string_view descriptor, size_t size) {
  std::array<char, 64> path{};
  TextBuffer(path).add("/proc/").add(pid).add("/fd/").add(descriptor);
  // Look before opening: with the host gone, this may be anybody's device.
  struct stat status{};
  if (sys(SYS_newfstatat, AT_FDCWD, path.data(), &status, 0) != 0 || !S_ISREG(status.st_mode) ||
      static_cast<size_t>(status.st_size) != size + kSessionNameRoom) {
    return -1;
  }
  return sys(SYS_openat, AT_FDCWD, path.data(), O_RDWR | O_CLOEXEC);
}

long ask_host(std::string_view name, std::string_view secret) {
  const long socket = sys(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (socket < 0) return -1;
  // A stopped host must not hold the program up for long.
  const timeval patience{.tv_sec = 1};
  sys(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  sys(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const SessionSocketAddress host(name);
  DescriptorMessage reply;
  if (sys(SYS_connect, socket, &host.address, host.size) == 0 &&
      sys(SYS_sendto, socket, secret.data(), secret.size(), MSG_NOSIGNAL, nullptr, 0) > 0) {
    sys(SYS_recvmsg, socket, reply.header(), MSG_CMSG_CLOEXEC);
  }
  sys(SYS_close, socket);
  return reply.descriptor();
}

// Closes the descriptor. The seal promises that the memory cannot shrink under us.
void* map_if_named(long descriptor, std::string_view name, size_t size) {
  if (descriptor < 0) return nullptr;
  std::array<char, kSessionNameRoom + 1> stored{};
  const long seals = sys(SYS_fcntl, descriptor, F_GET_SEALS);
  long memory = -1;
  if (seals > 0 && (seals & F_SEAL_SHRINK) != 0 &&
      sys(SYS_pread64, descriptor, stored.data(), kSessionNameRoom, size) > 0 && name == stored.data()) {
    memory = sys(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  }
  sys(SYS_close, descriptor);
  if (memory < 0) return nullptr;
  sys(SYS_madvise, memory, size, MADV_DONTDUMP);
  return reinterpret_cast<void*>(memory);
}

void* attach_if_named(uint64_t segment, std::string_view name, size_t size) {
  shmid_ds status{};
  if (sys(SYS_shmctl, segment, IPC_STAT, &status) != 0 || status.shm_segsz != size + kSessionNameRoom) return nullptr;
  const long memory = sys(SYS_shmat, segment, nullptr, 0);
  if (memory < 0) return nullptr;
  if (name == std::string_view(reinterpret_cast<char*>(memory) + size, name.size()))
    return reinterpret_cast<void*>(memory);
  sys(SYS_shmdt, memory);
  return nullptr;
}

}  // namespace

void* attach_session_memory(std::string_view address, size_t size) {
  const std::string_view pid = take_until(address, ':');
  const std::string_view descriptor = take_until(address, ':');
  const std::string_view name = take_until(address, ':');
  if (name.empty() || name.size() > kSessionNameRoom) return nullptr;
  if (pid == kSegmentWord) return attach_if_named(leading_number(descriptor), name, size);
  void* memory = map_if_named(open_through_proc(pid, descriptor, size), name, size);
  return memory != nullptr ? memory : map_if_named(ask_host(name, address), name, size);
}

// A robust futex. The list replaces the C library's, so this thread must use no robust mutex.
void Lifeline::hold() {
  static robust_list entry;
  static robust_list_head head;
  word_.store(own_thread_id());
  entry.next = &head.list;
  head.list.next = &entry;
  head.futex_offset = syscall_argument(&word_) - syscall_argument(&entry);
  sys(SYS_set_robust_list, &head, sizeof head);
}

bool Lifeline::broken() const { return (word_.load(std::memory_order_relaxed) & FUTEX_OWNER_DIED) != 0; }

}  // namespace strobo::platform
