// Allocates, or uses files. With a second argument it turns those features on itself.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <thread>

#include "subject.h"

namespace {

// So that the compiler leaves the allocation in.
template <typename Object>
Object* used(Object* object) {
  asm volatile("" : : "r"(object) : "memory");
  return object;
}

}  // namespace

// 200,000 allocations of 1,000 bytes, and as many frees.
KEPT void churn() {
  for (int i = 0; i < 50'000; ++i) {
    std::free(used(std::malloc(1000)));
    std::free(used(std::realloc(used(std::calloc(10, 100)), 1000)));
    delete used(new std::array<char, 1000>);
  }
}

// 100,000 allocations of 500 bytes, which stay.
KEPT void hoard() {
  for (int i = 0; i < 100'000; ++i) used(std::malloc(500));
}

KEPT void runtime_heap() {
  constexpr uintptr_t kSize = 1 << 20;
  const auto object = [](uintptr_t number) { return reinterpret_cast<void*>(number * kSize); };
  for (uintptr_t number = 1; number <= 3; ++number) strobo_heap_allocated(object(number), kSize);
  strobo_heap_moved(object(1), object(4));
  strobo_heap_freed(object(4));
}

KEPT void use_file(const char* path) {
  const int file = open(path, O_RDWR | O_CREAT, 0600);
  std::array<char, 10> bytes{};
  struct stat status{};
  if (write(file, "1234567", 7) != 7 || fsync(file) != 0 || pread(file, bytes.data(), bytes.size(), 2) != 5 ||
      stat("absent", &status) == 0 || errno != ENOENT)
    std::abort();
  close(file);
}

KEPT void use_pipe() {
  std::array<int, 2> ends{};
  char byte = 0;
  if (pipe(ends.data()) != 0 || write(ends[1], &byte, 1) != 1 || read(ends[0], &byte, 1) != 1) std::abort();
}

int main(int words, char** word) {
  const std::string_view what = word[1];
  strobo_profiler* profiler = words > 2 ? started(make_profiler(word[2])) : nullptr;
  if (what == "heap") {
    std::thread(churn).join();
    hoard();
    runtime_heap();
  } else if (what == "files") {
    use_file("main.txt");
    std::thread(use_file, "other.txt").join();
    use_pipe();
  } else if (what == "pages") {
    constexpr size_t kSize = 64 << 20;
    void* pages = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, kSize, MADV_NOHUGEPAGE);
    std::memset(pages, 1, kSize);
  } else if (what == "energy") {
    std::ofstream("new") << "2000000\n";
    std::rename("new", "powercap/intel-rapl:0/energy_uj");
  }
  if (profiler != nullptr) stop_and_save(profiler);
}
