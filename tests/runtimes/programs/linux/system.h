// What the programs here need of Linux.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <ctime>
#include <vector>

UNTRACED inline int64_t own_cpu_ms() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

UNTRACED inline void nap(long ms) {
  const timespec time{0, ms * 1'000'000};
  nanosleep(&time, nullptr);
}

[[gnu::always_inline]] UNTRACED inline void work_ms(int64_t ms) {
  for (const int64_t end = own_cpu_ms() + ms; own_cpu_ms() < end;) {
    for (int i = 0; i < 10'000; ++i) asm volatile("");
  }
}

UNTRACED inline void* map_pages(size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, size, MADV_NOHUGEPAGE);
  return pages;
}
UNTRACED inline void unmap_pages(void* start, size_t size) { munmap(start, size); }

UNTRACED inline intptr_t create_file(const char* path) { return open(path, O_RDWR | O_CREAT, 0600); }

// Opens it, writes seven bytes, syncs, reads five, and asks after a file that is absent.
[[gnu::always_inline]] inline bool exercise_file(const char* path) {
  const auto file = static_cast<int>(create_file(path));
  std::array<char, 10> bytes{};
  struct stat status{};
  return write(file, "1234567", 7) == 7 && fsync(file) == 0 && pread(file, bytes.data(), bytes.size(), 2) == 5 &&
         stat("absent", &status) != 0 && errno == ENOENT && close(file) == 0;
}

[[gnu::always_inline]] inline bool exercise_pipe() {
  std::array<int, 2> ends{};
  char byte = 0;
  return pipe(ends.data()) == 0 && write(ends[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1;
}

// A stack of its own, which any thread can resume.
class Coroutine {
 public:
  void begin(void (*function)()) {
    getcontext(&context_);
    context_.uc_stack = {stack_.data(), 0, stack_.size()};
    context_.uc_link = &scheduler_;
    makecontext(&context_, function, 0);
  }
  void resume() { swapcontext(&scheduler_, &context_); }
  void yield() { swapcontext(&context_, &scheduler_); }

 private:
  std::vector<char> stack_ = std::vector<char>(256 << 10);
  ucontext_t context_{}, scheduler_{};
};
