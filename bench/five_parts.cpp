// Five functions that each take a fifth of about a second: five_parts [PERCENT]. `fourth` does PERCENT more work. They
// take turns unevenly, and stress the machine in different ways, so that its noise does not fall on all alike.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

volatile uint64_t sink;
std::vector<uint32_t> table(1 << 18);

[[gnu::noinline]] void first(size_t work) {
  uint64_t hash = sink;
  for (size_t i = 0; i < work * 170; ++i) hash = (hash ^ i) * 0x100000001b3;
  sink = hash;
}

[[gnu::noinline]] void second(size_t work) {
  uint32_t place = sink % table.size();
  for (size_t i = 0; i < work * 16; ++i) place = (table[place] + i) % table.size();
  sink = place;
}

[[gnu::noinline]] void third(size_t work) {
  double value = static_cast<double>(sink % 100);
  for (size_t i = 0; i < work * 36; ++i) value = 1 + value / (3 + value);
  sink = static_cast<uint64_t>(value);
}

[[gnu::noinline]] void fourth(size_t work) {
  uint64_t state = sink | 1;
  for (size_t i = 0; i < work * 115; ++i) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
  }
  sink = state;
}

[[gnu::noinline]] void fifth(size_t work) {
  uint64_t sum = 0;
  for (size_t i = 0; i < work * 220; ++i) sum += table[i & (table.size() - 1)] ^ sum >> 3;
  sink = sum;
}

}  // namespace

int main(int argc, char** argv) {
  const size_t extra = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 0;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::ranges::generate(table, random);
  for (int round = 0; round < 100; ++round) {
    const size_t work = 5000 + random() % 10'000;
    first(work);
    second(work);
    third(work);
    fourth(work * (100 + extra) / 100);
    fifth(work);
  }
}
