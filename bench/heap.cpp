// Builds and drops maps of strings, lists and buffers. It prints its seconds, and the bytes that each part asked for.
#include <chrono>
#include <cstdio>
#include <list>
#include <map>
#include <string>
#include <vector>

namespace {

size_t asked = 0;

template <typename Item>
struct Counting : std::allocator<Item> {
  Counting() = default;
  template <typename Other>
  explicit(false) Counting(const Counting<Other>& /*other*/) {}

  Item* allocate(size_t count) {
    asked += count * sizeof(Item);
    return std::allocator<Item>::allocate(count);
  }
};

using Text = std::basic_string<char, std::char_traits<char>, Counting<char>>;

}  // namespace

extern "C" __attribute__((noinline)) void maps() {
  std::map<size_t, Text, std::less<>, Counting<std::pair<const size_t, Text>>> map;
  for (size_t i = 0; i < 1000; ++i) map[i * 7919 % 1009] = Text(20 + i % 100, 'a');
}

extern "C" __attribute__((noinline)) void lists() {
  std::list<Text, Counting<Text>> list;
  for (size_t i = 0; i < 1000; ++i) list.emplace_back(20 + i % 60, 'a');
}

extern "C" __attribute__((noinline)) void buffers() {
  for (int i = 0; i < 10; ++i) {
    std::vector<int, Counting<int>> numbers;
    while (numbers.size() < 2000) numbers.push_back(i);
  }
}

int main() {
  struct Part {
    const char* name;
    void (*run)();
    size_t bytes = 0;
  };
  std::vector<Part> parts = {{"maps", maps}, {"lists", lists}, {"buffers", buffers}};
  const auto began = std::chrono::steady_clock::now();
  for (int round = 0; round < 3000; ++round) {
    for (Part& part : parts) {
      asked = 0;
      part.run();
      part.bytes += asked;
    }
  }
  std::printf("seconds %f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  for (const Part& part : parts) std::printf("bytes %s %zu\n", part.name, part.bytes);
}
