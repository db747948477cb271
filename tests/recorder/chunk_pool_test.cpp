#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#include "recorder/chunk_drain.h"
#include "recorder/chunk_writer.h"

namespace strobo::recorder {
namespace {

// What a collector has received, as the serial numbers of each writer.
struct Rig {
  void drain(int64_t now, bool last) {
    drainer->drain(now, last, [&](uint32_t process, format::Bytes records) {
      format::RecordReader reader(records);
      while (const std::optional<format::RawRecord> record = reader.next()) {
        const format::Notice notice = format::decode<format::Notice>(record->body).value();
        intact &= notice.text.find_first_not_of(static_cast<char>(notice.time)) == std::string_view::npos;
        received[process].push_back(notice.time);
      }
      intact &= !reader.failed();
    });
    for (auto& [process, serials] : received) {
      if (last) std::ranges::sort(serials);
    }
  }

  // Pages from calloc are touched only when used.
  std::unique_ptr<ChunkPool, decltype(&std::free)> memory{static_cast<ChunkPool*>(std::calloc(2, sizeof(ChunkPool))),
                                                          std::free};
  ChunkPool& pool = *reinterpret_cast<ChunkPool*>((reinterpret_cast<uintptr_t>(memory.get()) | 4095) + 1);
  std::unique_ptr<ChunkDrain> drainer = std::make_unique<ChunkDrain>(pool);
  std::map<uint32_t, std::vector<uint64_t>> received;
  bool intact = true;
};

bool write(ChunkWriter& writer, uint64_t serial, size_t size) {
  return writer.write(format::Notice{serial, std::string(size, static_cast<char>(serial))});
}

TEST(ChunkPool, EveryAcceptedRecordComesOutOnce) {
  Rig rig;
  EXPECT_TRUE(rc::check([&](const std::vector<uint32_t>& steps) {
    rig.received.clear();
    std::vector<ChunkWriter> writers{{rig.pool, 0}, {rig.pool, 1}, {rig.pool, 2}};
    std::map<uint32_t, std::vector<uint64_t>> sent;
    uint64_t serial = 0;
    for (const uint32_t step : steps) {
      const uint32_t who = step % 3;
      const uint32_t what = step / 3 % 8;
      if (what == 0) writers[who].close();
      if (what == 1) rig.drain(platform::now() + who * ChunkDrain::kOldestOpenChunk, false);
      if (what <= 1) continue;
      RC_ASSERT(write(writers[who], ++serial, step / 24 % (what == 2 ? 100'000 : 900)));
      sent[who].push_back(serial);
    }
    rig.drain(0, true);
    const bool same = rig.received == sent;
    RC_ASSERT(same && rig.intact && !rig.pool.find_from(0));
  }));
}

TEST(ChunkPool, WritersAndTheCollectorRunAtOnce) {
  constexpr uint32_t kWriters = 4;
  Rig rig;
  std::map<uint32_t, std::vector<uint64_t>> sent;
  std::atomic<uint32_t> done{0};
  std::vector<std::jthread> threads;
  threads.reserve(kWriters);
  for (uint32_t who = 0; who < kWriters; ++who) {
    threads.emplace_back([&, who, serials = &sent[who]] {
      ChunkWriter writer(rig.pool, who);
      for (uint64_t serial = 0; serial < 20'000; ++serial) {
        if (write(writer, serial, serial % 300)) serials->push_back(serial);
      }
      ++done;
    });
  }
  // A clock that stands far in the past makes every open chunk due, and no writer stuck.
  while (done < kWriters) rig.drain(-platform::kSecond, false);
  threads.clear();
  rig.drain(0, true);
  EXPECT_TRUE(rig.received == sent);
  EXPECT_EQ(sent[0].size(), 20'000);
  EXPECT_TRUE(rig.intact);
}

TEST(ChunkPool, AFullPoolRefusesUntilItIsDrained) {
  Rig rig;
  ChunkWriter writer(rig.pool, 1);
  size_t accepted = 0;
  while (write(writer, 1, ChunkPool::kMaxChunkSize - 100)) ++accepted;
  EXPECT_EQ(accepted, ChunkPool::kUnits / ChunkPool::kMaxChunkUnits);
  rig.drain(0, true);
  EXPECT_EQ(rig.received[1].size(), accepted);
  EXPECT_TRUE(write(writer, 2, 10));
  EXPECT_FALSE(write(writer, 3, ChunkPool::kMaxChunkSize));
}

TEST(ChunkPool, AWriterKilledInARecordLosesOnlyThatRecord) {
  Rig rig;
  ChunkWriter writer(rig.pool, 1);
  ASSERT_TRUE(write(writer, 1, 10) && write(writer, 2, 10));
  ChunkPool::Chunk chunk = rig.pool.find_from(0).value();
  ASSERT_TRUE(rig.pool.change(chunk, ChunkPool::Status::kWriting, chunk.state.used));
  const int64_t now = platform::now();
  rig.drain(now, false);
  rig.drain(now + ChunkDrain::kPatience, false);
  EXPECT_TRUE(rig.received.empty());
  rig.drain(now + ChunkDrain::kPatience + 1, false);
  rig.drain(0, true);
  EXPECT_EQ(rig.received[1], (std::vector<uint64_t>{1, 2}));
}

TEST(ChunkPool, ScribblesNeverLeadOutsideThePool) {
  Rig rig;
  std::mt19937_64 random(1);
  auto* words = reinterpret_cast<uint64_t*>(&rig.pool);
  const size_t control_words = (sizeof(ChunkPool) - ChunkPool::kUnits * ChunkPool::kUnitSize) / sizeof(uint64_t);
  std::generate_n(words, control_words, [&] { return random() & ~(random() % 2 * 0xfff003c0); });
  size_t found = 0;
  for (auto chunk = rig.pool.find_from(0); chunk; chunk = rig.pool.find_from(chunk->first_unit + 1), ++found) {
    ASSERT_LE(chunk->first_unit + chunk->state.units, ChunkPool::kUnits);
    ASSERT_LE(chunk->state.used, rig.pool.bytes(*chunk).size());
  }
  EXPECT_GT(found, 100);
}

}  // namespace
}  // namespace strobo::recorder
