#include "session/time_split.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <tuple>

#include "format/annotations.h"
#include "format/sample.h"
#include "profile/recording_writer.h"

namespace strobo::session {
namespace {

constexpr uint64_t kInstant = 500'000'000;

using Totals = std::map<std::tuple<std::vector<uint64_t>, std::string, format::ThreadState>, uint64_t>;

// Calls take(sample) for each, and returns the kinds of the other records.
template <typename Take>
std::vector<format::RecordKind> read(const SplitChunk::Chunks& chunks, Take take) {
  std::vector<format::RecordKind> kinds;
  for (const std::vector<uint8_t>& chunk : chunks) {
    std::vector<uint64_t> frames(4096);
    format::SampleDecoder decoder(frames);
    format::RecordReader reader(chunk);
    while (const std::optional<format::RawRecord> record = reader.next()) {
      if (record->kind == format::RecordKind::kSample) {
        take(decoder.decode(record->body).value());
      } else {
        kinds.push_back(record->kind);
      }
    }
  }
  return kinds;
}

void add(Totals& totals, const format::Sample& sample) {
  totals[{{sample.frames.begin(), sample.frames.end()}, std::string(format::text_of(sample.scopes)), sample.state}] +=
      sample.duration_ns;
}

std::vector<uint8_t> random_chunk(std::mt19937_64& random, Totals& totals) {
  std::vector<uint8_t> chunk(4 << 20);
  uint8_t* end = chunk.data();
  format::SampleEncoder encoder;
  std::vector<uint64_t> frames;
  for (int i = 0; i < 300; ++i) {
    const size_t shared = random() % (frames.size() + 1);
    frames.resize(shared);
    while (frames.empty() || (random() % 200 != 0 && frames.size() < 1000)) frames.push_back(random() >> 20);
    const format::Sample sample{.time = (400'000 + random() % 200'000) * 1000,
                                .duration_ns = 1 + random() % 100'000'000,
                                .state = static_cast<format::ThreadState>(random() % 3),
                                .frames = frames,
                                .shared = shared,
                                .scopes = format::bytes_of(std::array{"", "one", "two"}[random() % 3])};
    add(totals, sample);
    end = encoder.encode(end, sample);
  }
  chunk.resize(end - chunk.data());
  return chunk;
}

TEST(TimeSplit, EveryNanosecondKeepsItsStackOnOneSide) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 10; ++round) {
    Totals expected, found;
    const SplitChunk split = split_chunk(random_chunk(random, expected), kInstant);
    ASSERT_GT(split.before.size(), 1);
    read(split.before, [&](const format::Sample& sample) {
      EXPECT_LE(sample.time, kInstant);
      add(found, sample);
    });
    read(split.after, [&](const format::Sample& sample) {
      EXPECT_GE(sample.time - (sample.state == format::ThreadState::kRunning ? 1 : sample.duration_ns), kInstant);
      add(found, sample);
    });
    EXPECT_EQ(found, expected);
  }
}

TEST(TimeSplit, EventsGoToOneSideAndOlderDefinitionsToBoth) {
  using enum format::RecordKind;
  std::vector<uint8_t> chunk;
  profile::append_record(chunk, format::Thread{.time = kInstant - 1});
  profile::append_record(chunk, format::Counter{kInstant - 1});
  profile::append_record(chunk, format::Module{});
  profile::append_record(chunk, format::Marker{kInstant + 1});
  profile::append_record(chunk, format::ThreadEnd{.time = kInstant + 1});
  const SplitChunk split = split_chunk(chunk, kInstant);
  const auto none = [](const format::Sample& /*sample*/) { FAIL(); };
  EXPECT_EQ(read(split.before, none), (std::vector{kThread, kCounter, kModule}));
  EXPECT_EQ(read(split.after, none), (std::vector{kThread, kModule, kMarker, kThreadEnd}));
}

}  // namespace
}  // namespace strobo::session
