// Allocates, or uses files. With a second argument it turns those features on itself.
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
  if (!exercise_file(path)) std::abort();
}

KEPT void use_pipe() {
  if (!exercise_pipe()) std::abort();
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
    std::memset(map_pages(kSize), 1, kSize);
  } else if (what == "energy") {
    std::ofstream("new") << "2000000\n";
    std::rename("new", "powercap/intel-rapl:0/energy_uj");
  }
  if (profiler != nullptr) stop_and_save(profiler);
}
