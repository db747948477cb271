#include "export/timeline.h"

#include <gmock/gmock.h>

#include <random>

#include "profile/recording_maker.h"

namespace strobo::test {
namespace {

using profile::Metric;
using testing::ElementsAre;
using testing::HasSubstr;

void wait(AppMaker& maker, uint64_t end_ns, uint64_t duration_ns) {
  maker.add_sample(
      {.thread = 1, .time = kStart + end_ns, .duration_ns = duration_ns, .state = format::ThreadState::kBlocked},
      {0x1020});
}

std::string art_of(const std::string& file, exports::Notes* notes = nullptr) {
  const profile::Recording recording = profile::parse_recording(file);
  std::string text;
  const exports::Notes said = exports::find_format("art").write(profile::Profile(recording, Metric::kWall), {},
                                                                [&](auto piece) { text += piece; });
  if (notes != nullptr) *notes = said;
  return text;
}

TEST(Timeline, ASumOfWaitsFillsTheGapsAndMovesNoSample) {
  AppMaker maker;
  for (const uint64_t ms : {1, 11, 21, 31}) maker.run(ms, {0x1010});
  wait(maker, 30 * kMs, 27 * kMs);
  const profile::Recording recording = profile::parse_recording(maker.finish(31));
  const exports::Timeline timeline(profile::Profile(recording, Metric::kWall));
  std::string picture;
  for (const exports::Stretch& stretch : timeline.strands().at(0).stretches) {
    picture.resize(stretch.start / kMs, ' ');
    picture.resize(stretch.end / kMs, stretch.sample == 4 ? '.' : 'R');
  }
  EXPECT_EQ(picture, "R.........R.........R.........R");
}

TEST(Timeline, StretchesNeverOverlapAndKeepEachWeight) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    AppMaker maker;
    for (int i = 0; i < 40; ++i) {
      const uint64_t end = random() % (seed + 1) * kMs;
      random() % 3 == 0
          ? wait(maker, end, random() % (9 * kMs))
          : maker.add_sample({.thread = 1, .time = kStart + end, .duration_ns = random() % (2 * kMs)}, {0x1010});
    }
    const profile::Recording recording = profile::parse_recording(maker.finish(100));
    const exports::Timeline timeline(profile::Profile(recording, Metric::kWall));
    std::vector<uint64_t> durations(recording.samples.size());
    uint64_t last_end = 0;
    for (const exports::Stretch& stretch : timeline.strands().at(0).stretches) {
      ASSERT_LE(std::exchange(last_end, stretch.end), stretch.start) << seed;
      durations[stretch.sample] += stretch.duration_ns();
    }
    ASSERT_EQ(durations, recording.samples.duration) << seed;
  }
}

TEST(Timeline, SpansThatCrossGoInLanesOfTheirOwn) {
  AppMaker maker;
  for (const auto& [start, end] : {std::pair(0, 10), {2, 4}, {8, 12}, {9, 13}, {12, 14}, {13, 15}}) {
    maker.add(format::Marker{kStart + end * kMs, 1, format::MarkerRole::kSpan, (end - start) * kMs, "span"});
  }
  const profile::Recording recording = profile::parse_recording(maker.finish(15));
  const exports::Timeline timeline(profile::Profile(recording, Metric::kWall));
  EXPECT_THAT(marker_lanes(recording, timeline.strands().at(0)),
              ElementsAre(ElementsAre(0, 1, 4), ElementsAre(2, 5), ElementsAre(3)));
}

TEST(Art, TheOverflowFlagSaysThatSomethingIsMissing) {
  EXPECT_THAT(art_of(demo_recording()), HasSubstr("\ndata-file-overflow=false\nclock=dual\n"));

  AppMaker dropping;
  dropping.run(1, {0x1010});
  dropping.add(format::Health{.time = kStart, .dropped_buffer_full = 1});
  EXPECT_THAT(art_of(dropping.finish(1)), HasSubstr("\ndata-file-overflow=true\n"));

  constexpr uint64_t kHourMs = 3'600'000;
  AppMaker lasting;
  wait(lasting, 2 * kHourMs * kMs, 2 * kHourMs * kMs);
  lasting.run(2 * kHourMs + 1, {0x1010});
  exports::Notes notes;
  EXPECT_THAT(art_of(lasting.finish(2 * kHourMs + 1), &notes),
              HasSubstr("overflow=true\nclock=dual\nelapsed-time-usec=4294967295\nnum-method-calls=4\n"));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("71 minutes")));
}

}  // namespace
}  // namespace strobo::test
