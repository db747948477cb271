#include <gtest/gtest.h>

#include <csignal>

#include "library/calibration.h"
#include "library/environment.h"
#include "library/save_request.h"
#include "platform/own_handler.h"

namespace strobo::library {
namespace {

using platform::kMillisecond;
using platform::kSecond;

TEST(Calibration, NeedsOneReadingWithARateAndTwoWithout) {
  Calibration stated(1e6), unknown(0);
  EXPECT_FALSE(stated.convert(1, 2));
  stated.add(500, kSecond);
  unknown.add(500, kSecond);
  EXPECT_EQ(stated.convert(1500, 4500)->end, kSecond + 4 * kMillisecond);
  EXPECT_EQ(stated.convert(1500, 4500)->duration, 3 * kMillisecond);
  EXPECT_FALSE(unknown.convert(1500, 4500));
  unknown.add(2500, kSecond + kMillisecond);
  EXPECT_EQ(unknown.convert(100, 300)->end, kSecond - 100'000);
  EXPECT_FALSE(unknown.convert(300, 100));
}

TEST(Calibration, FollowsDriftAndAClockThatIsReset) {
  Calibration clock(1e6);
  for (int second = 1; second <= 100; ++second) clock.add((uint64_t{1} << 62) + second * 1'250'000, second * kSecond);
  const uint64_t last = (uint64_t{1} << 62) + 125'000'000;
  EXPECT_EQ(clock.convert(last, last + 1250)->end, 100 * kSecond + kMillisecond);
  clock.add(0, 101 * kSecond);
  EXPECT_EQ(clock.convert(0, 1000)->end, 101 * kSecond + kMillisecond);
  EXPECT_FALSE(clock.convert(0, UINT64_MAX));
}

TEST(SaveRequests, AreTakenOneAtATimeAndNoSoonerThanTheGap) {
  SaveRequest slot;
  const strobo_save_request request = {sizeof request, "file", 30, 5};
  const auto make_at = [&](int64_t now) { return slot.make(request, now, 100, Error(nullptr)); };
  EXPECT_EQ(make_at(1000), STROBO_WRONG_STATE);
  slot.open();
  ASSERT_EQ(make_at(1000), STROBO_OK);
  EXPECT_EQ(slot.pending()->since, 970);
  EXPECT_EQ(slot.pending()->due, 1005);
  EXPECT_EQ(make_at(2000), STROBO_LIMIT);
  EXPECT_FALSE(slot.close());
  slot.finish();
  EXPECT_EQ(make_at(1099), STROBO_LIMIT);
  EXPECT_EQ(make_at(1100), STROBO_OK);
}

TEST(Variables, TakeQuantitiesAsPeopleTypeThem) {
  for (const char* text : {"500us", "500 \xc2\xb5s", "0.5ms", " .5 MS\r\n", "0.0005s", "\ufeff500000ns"}) {
    EXPECT_EQ(parse_duration(text), 500'000) << text;
  }
  for (const char* text : {"", "5", "ms", "-1ms", "0,5ms", "1.2.3s", "5 parsecs", "99999999999999999999s"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
  for (const char* text : {"1572864", "1536k", "1.5 MB", "1.5MiB"}) EXPECT_EQ(parse_size(text), 1536 << 10) << text;
}

TEST(Variables, TakeSignalsByNameOrNumber) {
  for (const char* text : {"SIGPROF", "prof", "27"}) EXPECT_EQ(platform::signal_named(text), SIGPROF) << text;
  EXPECT_EQ(platform::signal_named("SIGRTMIN+2"), SIGRTMIN + 2);
  EXPECT_EQ(platform::signal_named("rtmax-1"), SIGRTMAX - 1);
  for (const char* text : {"", "SIG", "PROFS", "RTMIN2", "-3", "1000"})
    EXPECT_EQ(platform::signal_named(text), -1) << text;
}

}  // namespace
}  // namespace strobo::library
