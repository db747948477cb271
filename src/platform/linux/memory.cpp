// SIGNAL-SAFE.
#include "platform/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <algorithm>
#include <atomic>
#include <cerrno>

#include "platform/linux/syscall.h"
#include "platform/threads.h"

namespace strobo::platform {
namespace {

constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// Any thread may set it; a late reader only asks the kernel once more.
std::atomic<bool> kernel_copy_refused{false};

// rt_sigprocmask reads its argument before it looks at the invalid operation.
bool page_is_readable(uint64_t page) { return page != 0 && sys(SYS_rt_sigprocmask, -1, page, nullptr, 8) == -EINVAL; }

// For sandboxes that refuse process_vm_readv. Memory that another thread unmaps after the probe can still fault.
__attribute__((no_sanitize("address", "thread"))) size_t probe_and_copy(uint64_t address, char* out, size_t size) {
  size_t done = 0;
  while (done < size && page_is_readable((address + done) / kPageSize * kPageSize)) {
    const size_t stop = std::min(size, done + kPageSize - (address + done) % kPageSize);
    for (; done < stop; ++done) out[done] = *reinterpret_cast<const volatile char*>(address + done);
  }
  return done;
}

}  // namespace

void* reserve_pages(size_t size) {
  const long guard = sys(SYS_mmap, nullptr, size + page_size(), PROT_NONE, kPrivate, -1, 0);
  if (guard < 0) return nullptr;
  const uint64_t start = guard + page_size();
  if (sys(SYS_mprotect, start, size, PROT_READ | PROT_WRITE) != 0) {
    sys(SYS_munmap, guard, size + page_size());
    return nullptr;
  }
  sys(SYS_madvise, start, size, MADV_NOHUGEPAGE);
  return reinterpret_cast<void*>(start);
}

void release_pages(void* start, size_t size) {
  unmap_pages(static_cast<char*>(start) - page_size(), size + page_size());
}

void* map_pages(size_t size) {
  const long start = sys(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start >= 0 ? reinterpret_cast<void*>(start) : nullptr;
}

void* grow_pages(void* start, size_t size, size_t new_size) {
  const long moved = sys(SYS_mremap, start, size, new_size, MREMAP_MAYMOVE);
  return moved >= 0 ? reinterpret_cast<void*>(moved) : nullptr;
}

void unmap_pages(void* start, size_t size) { sys(SYS_munmap, start, size); }

void keep_from_children(void* start, size_t size) { sys(SYS_madvise, start, size, MADV_WIPEONFORK); }

void reset_pages(void* start, size_t size) {
  sys(SYS_mmap, start, size, PROT_READ | PROT_WRITE, kPrivate | MAP_FIXED, -1, 0);
  sys(SYS_madvise, start, size, MADV_NOHUGEPAGE);
}

void discard_pages(uint64_t start, uint64_t end) {
  start = round_up(start, page_size());
  if (end >= start + page_size()) sys(SYS_madvise, start, (end - start) / page_size() * page_size(), MADV_DONTNEED);
}

PageFaults page_faults() {
  rusage usage{};
  sys(SYS_getrusage, RUSAGE_SELF, &usage);
  return {static_cast<uint64_t>(usage.ru_minflt), static_cast<uint64_t>(usage.ru_majflt)};
}

size_t read_memory(uint64_t address, void* out, size_t size) {
  if (!kernel_copy_refused.load(std::memory_order_relaxed)) {
    const iovec local{out, size};
    const iovec remote{reinterpret_cast<void*>(address), size};
    // By thread id, since the process id names no memory once the main thread has ended.
    const long copied = sys(SYS_process_vm_readv, own_thread_id(), &local, 1, &remote, 1, 0);
    if (copied >= 0) return copied;
    if (copied != -ENOSYS && copied != -EPERM && copied != -EACCES) return 0;
    kernel_copy_refused.store(true, std::memory_order_relaxed);
  }
  return probe_and_copy(address, static_cast<char*>(out), size);
}

}  // namespace strobo::platform
