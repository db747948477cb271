#include "export/export.h"

#include <gmock/gmock.h>

#include "profile/limits.h"
#include "profile/recording_maker.h"

namespace strobo::test {
namespace {

using profile::Metric;

std::string folded(const std::string& file, Metric metric) {
  const profile::Recording recording = profile::parse_recording(file);
  std::string text;
  exports::find_format("folded").write(profile::Profile(recording, metric), {},
                                       [&](std::string_view piece) { text += piece; });
  return text;
}

TEST(Folded, HasTheThreadThenTheStackThenMicroseconds) {
  EXPECT_EQ(folded(demo_recording(), Metric::kCpu),
            "app;main;work 3000\n"
            "app;main;work;mix 1000\n"
            "Worker;run;work;work 2000\n"
            "tool;run 1000\n");
  EXPECT_THAT(folded(demo_recording(), Metric::kSamples), testing::StartsWith("app;main;work 3\n"));
}

TEST(Folded, EndsAWaitWithItsCause) {
  EXPECT_THAT(folded(demo_recording(), Metric::kWall),
              testing::HasSubstr("app;main;nap;[blocked: futex] 10000\napp;main;nap;[runnable] 2000\n"));
}

TEST(Folded, NoNameBreaksALine) {
  const std::string text = folded(demo_recording("app.c", "[u8; 4]\n1", "a;b\r"), Metric::kSamples);
  EXPECT_THAT(text, testing::HasSubstr("app;main;work;[u8: 4]\\x0a1 1\na:b\\x0d;run;work;work 2\n"));
}

TEST(Folded, HasLabelsAsFramesWhoseTextBreaksNothing) {
  EXPECT_THAT(folded(annotated_recording("a;b\n"), Metric::kCpu),
              testing::HasSubstr("\napp;main;paint: a:b\\x0a;draw 100000\n"));
}

TEST(Folded, RoundingKeepsTheTotal) {
  AppMaker maker;
  for (uint64_t i = 0; i < 10; ++i) maker.add_sample({.thread = 1, .time = kStart, .duration_ns = 400}, {0x1000 + i});
  EXPECT_EQ(folded(maker.finish(1), Metric::kCpu), "app;app+0x1 1\napp;app+0x3 1\napp;app+0x6 1\napp;app+0x8 1\n");
}

TEST(Export, ASmallFileOfVastStacksIsRefusedBeforeAnyOutput) {
  AppMaker maker;
  maker.add(format::Module{2, kStart, 0x10000, 0x20000, 0x10000, "/lib/a-library-with-a-long-name.so", "id"});
  std::vector<uint64_t> stack;
  for (size_t depth = 1; depth <= 23'000; ++depth) {
    stack.push_back(0x10000);
    maker.add_sample({.thread = 1, .time = kStart, .duration_ns = kMs}, stack);
  }
  const profile::Recording recording = profile::parse_recording(maker.finish(1));
  const profile::Profile profile(recording, Metric::kCpu);
  const exports::Sink sink = [](std::string_view) { throw std::logic_error("output began"); };
  EXPECT_THROW(exports::find_format("folded").write(profile, {}, sink), profile::LimitError);
  EXPECT_THROW(exports::find_format("pprof").write(profile, {}, sink), profile::LimitError);
}

}  // namespace
}  // namespace strobo::test
