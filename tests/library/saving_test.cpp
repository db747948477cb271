// The ways to get a recording out of a running profiler.
#include <future>

#include "library/checks.h"
#include "library/completion.h"
#include "library/workloads.h"

namespace strobo::test {
namespace {

TEST(Saving, ToAPathADescriptorOrMemoryWithoutStopping) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  first_work();
  const Saved by_path(profiler);

  second_work();
  const Saved by_descriptor;
  const Descriptor descriptor = create_file(by_descriptor.path());
  ASSERT_OK(profiler.save_to_descriptor(descriptor));
  EXPECT_TRUE(close_descriptor(descriptor));

  third_work();
  const Saved by_memory;
  std::string bytes;
  ASSERT_OK(profiler.save_to_memory(bytes));
  write_file(by_memory.path(), bytes);

  EXPECT_EQ(profiler.info().phase, Phase::kRunning);
  EXPECT_THAT(by_path.frames(), Contains("first_work"));
  EXPECT_THAT(by_descriptor.frames(), IsSupersetOf({"first_work", "second_work"}));
  EXPECT_THAT(by_memory.frames(), IsSupersetOf({"first_work", "second_work", "third_work"}));
}

TEST(Saving, SinceAnInstantLeavesOutWhatCameBefore) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  mark("old");
  first_work();
  spin(5ms);
  const Time since = Clock::now();
  spin(1ms);
  mark("new");
  const Duration measured = second_work(2 * kWork);
  const Saved saved(profiler, {.since = since});
  const std::vector<FoldedStack> stacks = saved.stacks();
  EXPECT_EQ(weight_under(stacks, "first_work"), 0U);
  EXPECT_TRUE(is_about(1e3 * weight_under(stacks, "second_work"), measured));
  EXPECT_THAT(saved.markers(), ElementsAre("new"));
  EXPECT_EQ(Saved(profiler, {.since = Clock::now() + 1h}).info().number("/samples"), 0);
}

TEST(Saving, FromSeveralThreadsAtOnceWhileTheRingWraps) {
  Profiler profiler({.interval = 100us, .ring_bytes = 256 << 10});
  ASSERT_OK(profiler.start());
  const BusyThread writer("writer", [] { mark(std::string(200, 'm')), first_work(1us); });
  const std::array<Saved, 2> files;
  const auto save_often = [&](const Saved& file) {
    return wait_until([&] { return !profiler.save(file.path()) || profiler.info().ring_generation >= 3; });
  };
  std::future<bool> other = std::async(std::launch::async, [&] { return save_often(files[0]); });
  ASSERT_TRUE(save_often(files[1]) && other.get());
  EXPECT_GE(profiler.info().ring_generation, 3U);
  for (const Saved& file : files) {
    const Json info = file.info();
    EXPECT_EQ(info.number("/file/damaged_blocks") + info.number("/file/damaged_records"), 0);
    EXPECT_FALSE(info.boolean("/file/cut"));
  }
}

TEST(Saving, ThatFailsSaysWhyAndHarmsNothing) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  first_work();
  const TempDir folder;
  EXPECT_TRUE(fails_with(profiler.save(folder / "missing/file"), STROBO_SYSTEM,
                         std::filesystem::path("missing/file").make_preferred().string()));
  EXPECT_FALSE(profiler.save_to_descriptor(-1));

  const std::array ends = make_pipe();
  close_descriptor(ends[0]);
  EXPECT_TRUE(fails_with(profiler.save_to_descriptor(ends[1]), STROBO_SYSTEM));
  close_descriptor(ends[1]);

  Completion completion;
  ASSERT_OK(profiler.request_save((folder / "missing/file").c_str(), completion.request()));
  EXPECT_TRUE(
      fails_with(completion.wait(), STROBO_SYSTEM, std::filesystem::path("missing/file").make_preferred().string()));
  EXPECT_THAT(Saved(profiler).frames(), Contains("first_work"));
}

TEST(Saving, RequestedInASignalHandlerHoldsTheTimeAroundTheTrigger) {
  // The request's times are elapsed times, so a try counts only if the machine let the test keep to them.
  Duration margin = 150ms;
  for (bool in_time = false; !in_time; margin *= 2) {
    Profiler profiler;
    ASSERT_OK(profiler.start());
    mark("long before");
    first_work();
    std::this_thread::sleep_for(margin + 10ms);

    const Saved saved;
    Completion completion;
    Status status(STROBO_INVALID, "the handler did not run");
    const auto in_handler = [&] {
      status = profiler.request_save(saved.path().c_str(), completion.request(margin, margin));
    };
    const Time start = Clock::now();
    mark("just before");
    const Time trigger = Clock::now();
    call_as_handler(in_handler);
    ASSERT_OK(status);
    second_work();
    mark("after");
    in_time = Clock::now() - start < margin;

    ASSERT_OK(completion.wait());
    EXPECT_GE(completion.time() - trigger, margin);
    EXPECT_NE(completion.thread(), thread_id());
    if (!in_time) continue;
    EXPECT_THAT(saved.markers(), UnorderedElementsAre("just before", "after"));
    EXPECT_THAT(saved.works(), ElementsAre("second_work"));
  }
}

TEST(Saving, RequestsAreRefusedWithinTheGap) {
  Profiler profiler({.save_gap = 1h});
  ASSERT_OK(profiler.start());
  const Saved first;
  const Saved second;
  Completion completion;
  ASSERT_OK(profiler.request_save(first.path().c_str(), completion.request()));
  ASSERT_OK(completion.wait());
  for (int count = 0; count < 1000; ++count) {
    ASSERT_TRUE(fails_with(profiler.request_save(second.path().c_str()), STROBO_LIMIT));
  }
  EXPECT_OK(profiler.stop());
  EXPECT_TRUE(std::filesystem::exists(first.path()));
  EXPECT_FALSE(std::filesystem::exists(second.path()));
}

TEST(Saving, RequestsAreTakenAgainAfterTheGap) {
  const Saved saved;
  Completion completion;
  Profiler profiler({.save_gap = 50ms});
  ASSERT_OK(profiler.start());
  const Time start = Clock::now();
  ASSERT_OK(profiler.request_save(saved.path().c_str()));
  ASSERT_TRUE(
      wait_until([&] { return static_cast<bool>(profiler.request_save(saved.path().c_str(), completion.request())); }));
  EXPECT_GE(Clock::now() - start, 50ms);
  EXPECT_OK(completion.wait());
}

TEST(Saving, APendingRequestRefusesOthersAndEndsWithItsProfiler) {
  const Saved saved;
  Completion completion;
  {
    Profiler profiler({.save_gap = 0s});
    ASSERT_OK(profiler.start());
    first_work();
    ASSERT_OK(profiler.request_save(saved.path().c_str(), completion.request({}, 1h)));
    EXPECT_TRUE(fails_with(profiler.request_save(saved.path().c_str()), STROBO_LIMIT));
    EXPECT_EQ(completion.thread(), 0U);
  }
  ASSERT_NE(completion.thread(), 0U);
  ASSERT_OK(completion.wait());
  EXPECT_THAT(saved.frames(), Contains("first_work"));
}

}  // namespace
}  // namespace strobo::test
