#include "library/store.h"

#include <gtest/gtest.h>

#include <bit>
#include <filesystem>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "library/ring_file.h"
#include "platform/memory.h"
#include "profile/recording.h"
#include "recorder/chunk_writer.h"
#include "support/files.h"

namespace strobo::library {
namespace {

constexpr uint32_t kOpening = 7;

// Writes counter values whose time is their value, and keeps a store and its file up to date with them.
struct Rig {
  Rig() {
    store.reset(Ring::kSmallest + 1000);
    store.begin({.time = 1, .by_library = true}, {.time = 1, .pid = 5});
    EXPECT_EQ(file.create(path.c_str(), store), 0);
  }
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() { platform::release_pages(&pool, sizeof pool); }

  void count(size_t values) {
    while (values-- > 0) {
      ++time;
      EXPECT_TRUE(writer.write(format::Counter{time, "count", std::bit_cast<uint64_t>(static_cast<double>(time))}));
    }
  }

  void run_threads(size_t threads) {
    while (threads-- > 0) {
      count(1);
      writer.write(format::Thread{.key = ++last_key, .time = time, .name = "a thread that soon ends"});
      writer.write(format::ThreadEnd{last_key, time});
    }
  }

  void drain() {
    store.drain(pool, kOpening, platform::kNever, false);
    EXPECT_EQ(file.update(store), 0);
  }

  profile::Recording saved(int64_t since = 0) const {
    Blocks blocks;
    store.copy_to(blocks, since);
    return profile::parse_recording(format::text_of(blocks.finish().span()));
  }

  test::TempDir folder;
  std::string path = folder / "ring";
  recorder::ChunkPool& pool = *static_cast<recorder::ChunkPool*>(platform::reserve_pages(sizeof(recorder::ChunkPool)));
  recorder::ChunkWriter writer{pool, kOpening};
  Store store;
  RingFile file;
  uint64_t time = 1;
  uint32_t last_key = 0;
};

std::vector<uint64_t> times_in(const profile::Recording& recording) {
  EXPECT_EQ(recording.file.damaged_blocks + recording.file.damaged_records, 0);
  std::vector<uint64_t> times;
  for (const profile::Counter& counter : recording.counters) {
    for (const auto& [time, value] : counter.values) times.push_back(static_cast<uint64_t>(value));
  }
  return times;
}

std::vector<uint64_t> times_from(uint64_t first, uint64_t last) {
  std::vector<uint64_t> times(last + 1 - first);
  std::iota(times.begin(), times.end(), first);
  return times;
}

TEST(Store, ItAndItsFileHoldAllSinceTheHorizon) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    Rig rig;
    for (int step = 0; step < 40; ++step) {
      // From one value to more than the ring holds.
      rig.count(1 + random() % (size_t{1} << random() % 16));
      if (random() % 3 == 0) rig.run_threads(random() % 1000);
      rig.drain();
      const std::vector<uint64_t> expected = times_from(std::max<int64_t>(rig.store.ring().horizon(), 2), rig.time);
      ASSERT_TRUE(times_in(rig.saved()) == expected) << seed << ", " << step;
      ASSERT_TRUE(times_in(profile::parse_recording(test::read_file(rig.path))) == expected) << seed << ", " << step;
      ASSERT_GE(expected.size(), std::min<size_t>(rig.time - 1, 500));
    }
    EXPECT_GT(rig.store.ring().generation(), 0);
  }
}

TEST(Store, SavesFromAGivenTime) {
  Rig rig;
  rig.count(5000);
  rig.drain();
  EXPECT_EQ(times_in(rig.saved(4990)), times_from(4990, rig.time));
}

TEST(Store, ThreadsThatComeAndGoLeaveNoGrowth) {
  Rig rig;
  rig.writer.write(format::Thread{.key = 1 << 30, .time = 1, .name = "lasting"});
  for (int round = 0; round < 200; ++round) {
    rig.run_threads(500);
    rig.drain();
    ASSERT_LT(std::filesystem::file_size(rig.path), 5 * Ring::kSmallest / 2);
  }
  const profile::Recording recording = profile::parse_recording(test::read_file(rig.path));
  EXPECT_EQ(std::ranges::count(recording.threads, "lasting", &profile::Thread::name), 1);
  EXPECT_EQ(recording.threads.size(), 1 + times_in(recording).size());
}

TEST(Store, DropsWhatAnEarlierRunLeftInThePool) {
  Rig rig;
  recorder::ChunkWriter late(rig.pool, kOpening - 1);
  late.write(format::Counter{99, "count", 0});
  rig.count(1);
  rig.drain();
  EXPECT_EQ(times_in(rig.saved()), times_from(2, 2));
  EXPECT_FALSE(rig.pool.find_from(0));
}

TEST(Store, AFloodOfMarkersLeavesRoomForTheRest) {
  Rig rig;
  recorder::ChunkWriter markers(rig.pool, kOpening, true);
  const std::string name(30'000, 'x');
  while (markers.write(format::Marker{.time = 2, .name = name})) {
  }
  EXPECT_TRUE(rig.writer.write(format::Marker{.time = 2, .name = name}));
}

}  // namespace
}  // namespace strobo::library
