// The flight recorder: its phases, its threads and its ring.
#include <algorithm>
#include <future>

#include "library/checks.h"
#include "library/workloads.h"

namespace strobo::test {
namespace {

// Writes markers until the ring has been wholly replaced.
void flood(Profiler& profiler) {
  const uint64_t generation = profiler.info().ring_generation;
  const std::string filler(2000, 'x');
  ASSERT_TRUE(wait_until([&] {
    for (int count = 0; count < 8; ++count) mark("filler", {.fields = {{"text", filler}}});
    return profiler.info().ring_generation >= generation + 3;
  }));
}

TEST(Profiler, GoesThroughItsPhasesAndRefusesTheWrongOrder) {
  Profiler profiler;
  EXPECT_EQ(profiler.info().phase, Phase::kStopped);
  EXPECT_TRUE(fails_with(profiler.pause(), STROBO_WRONG_STATE));
  EXPECT_TRUE(fails_with(profiler.resume(), STROBO_WRONG_STATE));
  EXPECT_FALSE(strobo_is_active());

  ASSERT_OK(profiler.start());
  EXPECT_EQ(profiler.info().phase, Phase::kRunning);
  EXPECT_TRUE(fails_with(profiler.start(), STROBO_WRONG_STATE));
  EXPECT_TRUE(strobo_is_active());

  ASSERT_OK(profiler.pause());
  EXPECT_EQ(profiler.info().phase, Phase::kPaused);
  EXPECT_TRUE(fails_with(profiler.start(), STROBO_WRONG_STATE));
  ASSERT_OK(profiler.resume());
  EXPECT_EQ(profiler.info().phase, Phase::kRunning);

  ASSERT_OK(profiler.stop());
  EXPECT_EQ(profiler.info().phase, Phase::kStopped);
  EXPECT_FALSE(strobo_is_active());
}

TEST(Profiler, TellsItsOptions) {
  Profiler profiler({.interval = 3ms,
                     .mode = Mode::kCpu,
                     .threads = {"render", "main"},
                     .features = {"-tasks", "leaf"},
                     .ring_bytes = 1 << 20});
  ASSERT_OK(profiler.start());
  const ProfilerInfo info = profiler.info();
  EXPECT_EQ(info.interval, 3ms);
  EXPECT_EQ(info.mode, Mode::kCpu);
  EXPECT_THAT(info.threads, ElementsAre("render", "main"));
  EXPECT_THAT(info.features, UnorderedElementsAre("stacks", "leaf", "script", "tracks"));
  EXPECT_EQ(info.ring_bytes, 1U << 20);
  EXPECT_EQ(info.ring_generation, 0U);

  first_work();
  const Json recorded = Saved(profiler).info();
  EXPECT_TRUE(recorded.boolean("/by_library"));
  EXPECT_EQ(recorded.string("/mode"), "cpu");
  EXPECT_NEAR(recorded.number("/rate_asked_hz"), 333, 1);
  EXPECT_THAT(recorded.strings("/features"), testing::UnorderedElementsAreArray(info.features));
  EXPECT_FALSE(recorded.boolean("/file/cut"));
}

TEST(Profiler, RecordsOnlyWhileItRuns) {
  Profiler profiler({.threads = {"main"}});
  third_work();
  const Time start = Clock::now();
  ASSERT_OK(profiler.start());
  const Duration before = first_work(2 * kWork);
  ASSERT_OK(profiler.pause());
  const Time paused = Clock::now();
  mark("while paused");
  third_work(3 * kWork);
  std::this_thread::sleep_for(100ms);
  const Duration pause = Clock::now() - paused;
  ASSERT_OK(profiler.resume());
  mark("resumed");
  const Duration after = second_work(2 * kWork);
  ASSERT_OK(profiler.stop());
  const Duration elapsed = Clock::now() - start;
  mark("while stopped");
  third_work();

  const Saved saved(profiler);
  const std::vector<FoldedStack> stacks = saved.stacks();
  EXPECT_TRUE(is_about(1e3 * weight_under(stacks, "first_work"), before));
  EXPECT_TRUE(is_about(1e3 * weight_under(stacks, "second_work"), after));
  EXPECT_EQ(weight_under(stacks, "third_work"), 0U);
  EXPECT_TRUE(is_between(saved.info().number("/wall_ns"), (before + after) / 2, elapsed - pause * 3 / 4));
  EXPECT_THAT(saved.markers(), ElementsAre("resumed"));
}

TEST(Profiler, StartEmptiesTheRing) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  mark("first run");
  first_work();
  ASSERT_OK(profiler.stop());
  ASSERT_OK(profiler.start());
  mark("second run");
  second_work();
  const Saved saved(profiler);
  EXPECT_THAT(saved.works(), ElementsAre("second_work"));
  EXPECT_THAT(saved.markers(), ElementsAre("second run"));
}

TEST(Profiler, SeesWaitsInWallModeAloneAndWakesNobody) {
  const ParkedThread parked("parked");
  Profiler wall({.interval = 100us});
  Profiler cpu({.interval = 100us, .mode = Mode::kCpu});
  ASSERT_OK(cpu.start());
  ASSERT_OK(wall.start());
  first_work();
  EXPECT_GT(weight_under(stacks_once_waiting_in(wall, "parked_here"), Gate::kWaitFrame), 0U);
  EXPECT_THAT(Saved(cpu).frames("wall"), Not(Contains("parked_here")));
  EXPECT_EQ(parked.interruptions(), 0);
}

TEST(Profiler, ChoosesTheMainThreadAllOrOneById) {
  std::atomic<int> steps = 0;
  const BusyThread numbered("numbered", [&] { first_work(), ++steps; });
  Profiler main_only({.threads = {"main"}});
  Profiler by_id({.threads = {std::to_string(numbered.id())}});
  Profiler all;
  for (Profiler* profiler : {&main_only, &by_id, &all}) ASSERT_OK(profiler->start());
  second_work();
  on_thread("other", [] { third_work(); });
  ASSERT_TRUE(wait_until([&, first = steps.load()] { return steps >= first + 2; }));

  EXPECT_THAT(Saved(all).frames(), IsSupersetOf({"first_work", "second_work", "third_work"}));
  EXPECT_THAT(Saved(by_id).threads(), ElementsAre("numbered"));
  const Saved of_main(main_only);
  EXPECT_THAT(of_main.frames(), Contains("second_work"));
  EXPECT_EQ(of_main.threads("wall").size(), 1U);
}

TEST(Profiler, ChoosesThreadsByPartsOfNamesAlsoWhenStartedOrRenamedLater) {
  Profiler profiler({.threads = {"RENDER", "net"}});
  ASSERT_OK(profiler.start());
  on_thread("CanvasRenderer with a long name", [] { mark("chosen"), first_work(); });
  on_thread("audio", [] { mark("not chosen"), third_work(); });
  on_thread("spare", [] {
    third_work();
    EXPECT_OK(register_thread("Network"));
    second_work();
  });
  const Saved saved(profiler);
  EXPECT_THAT(saved.threads("wall"), UnorderedElementsAre("CanvasRenderer with a long name", "Network"));
  EXPECT_THAT(saved.works(), ElementsAre("first_work", "second_work"));
  EXPECT_THAT(saved.markers(), ElementsAre("chosen"));
}

TEST(Profiler, DropsAThreadThatIsRenamedOutOfItsFilter) {
  Profiler profiler({.threads = {"render"}});
  ASSERT_OK(profiler.start());
  on_thread("render", [] {
    first_work();
    EXPECT_OK(register_thread("spare"));
    second_work();
  });
  EXPECT_THAT(Saved(profiler).works(), ElementsAre("first_work"));
}

TEST(Profiler, DiscoversThreadsAndTheirNewNamesAndSaysSo) {
  Profiler profiler({.threads = {"decoder"}});
  ASSERT_OK(profiler.start());
  std::atomic<bool> renamed = false;
  const BusyThread unregistered("", [&] {
    if (!renamed) third_work(5 * kWork);
    if (!renamed.exchange(true)) name_own_thread("VideoDecoder");
    first_work(1ms);
  });
  ASSERT_TRUE(comes_to_hold(profiler, "first_work"));
  const Saved saved(profiler);
  EXPECT_THAT(saved.threads(), ElementsAre("VideoDecoder"));
  EXPECT_EQ(saved.info().number("/discovered_threads"), 1);
}

TEST(Profiler, KeepsEndedThreadsAndMarkersUntilTheRingWraps) {
  Profiler profiler({.ring_bytes = kSmallestRing});
  ASSERT_OK(profiler.start());
  on_thread("short-lived", [] { mark("early"), first_work(); });
  {
    const Saved saved(profiler);
    EXPECT_THAT(saved.threads(), Contains("short-lived"));
    EXPECT_THAT(saved.markers(), ElementsAre("early"));
    EXPECT_GT(profiler.info().ring_position, 0U);
  }
  flood(profiler);
  mark("late");
  second_work();

  const Saved saved(profiler);
  EXPECT_LT(profiler.info().ring_position, kSmallestRing);
  EXPECT_THAT(saved.markers(), UnorderedElementsAre("filler", "late"));
  EXPECT_THAT(saved.works(), ElementsAre("second_work"));
  const std::string bytes = read_file(saved.path());
  EXPECT_EQ(bytes.find("short-lived"), std::string::npos);
  EXPECT_LT(bytes.size(), kSmallestRing * 5 / 4);
}

TEST(Profiler, KeepsTheNameAndTheWaitOfAThreadThatSleptThroughAWrap) {
  const ParkedThread parked("sleeper");
  Profiler profiler({.ring_bytes = kSmallestRing});
  ASSERT_OK(profiler.start());
  stacks_once_waiting_in(profiler, "parked_here");
  flood(profiler);
  for (const FoldedStack& stack : stacks_once_waiting_in(profiler, "parked_here")) {
    EXPECT_EQ(stack.has("parked_here"), stack.thread == "sleeper") << stack;
  }
}

TEST(Profiler, EightRunAtOnceWithTheirOwnIntervalsAndThreadsButNotANinth) {
  const std::array<Duration, 8> intervals = {200us, 500us, 1ms, 2ms, 4ms, 5ms, 10ms, 20ms};
  const auto thread_of = [](size_t index) { return index % 2 ? "odd" : "even"; };
  std::vector<Profiler> profilers;
  for (size_t index = 0; index < intervals.size(); ++index) {
    profilers.emplace_back(ProfilerOptions{intervals[index], Mode::kCpu, {thread_of(index)}, {}, 1 << 20});
    ASSERT_OK(profilers.back().start());
  }
  EXPECT_TRUE(fails_with(Profiler().start(), STROBO_LIMIT, "profilers"));
  EXPECT_TRUE(fails_with(Sampler(thread_id()).start(), STROBO_LIMIT, "profilers"));

  std::array<Duration, 2> measured{};
  // The kernel's tick may be the limit.
  const auto too_few = [&](size_t index) { return 0.5 * std::min<double>(measured[index % 2] / intervals[index], 30); };
  const auto any_has_too_few = [&](size_t first) {
    for (size_t index = first; index < intervals.size(); index += 2) {
      if (Saved(profilers[index]).report().number("/threads/0/samples") <= too_few(index)) return true;
    }
    return false;
  };
  for (size_t index = 0; index < 2; ++index) {
    on_thread(thread_of(index), [&] {
      // The question is asked on another thread, so that it adds nothing to this one's time.
      do measured[index] += first_work(300ms);
      while (kSamplingCanStarve && measured[index] < 5s &&
             std::async(std::launch::async, any_has_too_few, index).get());
    });
  }
  for (size_t index = 0; index < intervals.size(); ++index) {
    SCOPED_TRACE(index);
    const Json report = Saved(profilers[index]).report();
    EXPECT_THAT(report.strings("/threads", "name"), ElementsAre(thread_of(index)));
    EXPECT_TRUE(is_about(report.number("/total"), measured[index % 2]));
    const double asked = measured[index % 2] / intervals[index];
    EXPECT_LT(report.number("/threads/0/samples"), 1.5 * asked + 5);
    EXPECT_GT(report.number("/threads/0/samples"), too_few(index));
  }
  profilers.pop_back();
  EXPECT_OK(Profiler().start());
  Sampler eighth(thread_id());
  ASSERT_OK(eighth.start());
  EXPECT_TRUE(fails_with(Profiler().start(), STROBO_LIMIT, "profilers"));
}

// Each change of another profiler makes a thread's sampling start anew, which must neither lose time nor add any.
TEST(Profiler, KeepsItsTotalWhileAnotherComesAndGoes) {
  Profiler steady({.interval = 5ms, .mode = Mode::kCpu, .threads = {"main"}});
  Profiler fitful({.interval = 200us, .mode = Mode::kCpu, .ring_bytes = kSmallestRing});
  ASSERT_OK(steady.start());
  const Duration before = thread_cpu_time();
  for (int round = 0; round < 100; ++round) {
    ASSERT_OK(fitful.start());
    first_work(2ms);
    ASSERT_OK(fitful.stop());
    first_work(2ms);
  }
  const Duration measured = thread_cpu_time() - before;
  ASSERT_OK(steady.stop());
  EXPECT_TRUE(is_about(Saved(steady).report().number("/total"), measured));
}

TEST(Profiler, KeepsItsTotalOverRunsShorterThanItsInterval) {
  Profiler profiler({.interval = 5ms, .mode = Mode::kCpu, .threads = {"main"}});
  ASSERT_OK(profiler.start());
  Duration measured{};
  for (int round = 0; round < 200; ++round) {
    measured += first_work(2ms);
    ASSERT_OK(profiler.pause());
    second_work(1ms);
    ASSERT_OK(profiler.resume());
  }
  ASSERT_OK(profiler.stop());
  const Saved saved(profiler);
  EXPECT_TRUE(is_about(saved.report().number("/total"), measured));
  EXPECT_THAT(saved.works(), ElementsAre("first_work"));
}

TEST(Profiler, RefusesInvalidOptionsAndSaysWhy) {
  const auto start = [](const ProfilerOptions& options) { return Profiler(options).start(); };
  EXPECT_OK(start({.interval = 100us, .ring_bytes = kSmallestRing}));
  EXPECT_OK(start({.interval = 60s}));
  EXPECT_TRUE(fails_with(start({.interval = 99us}), STROBO_INVALID, "interval"));
  EXPECT_TRUE(fails_with(start({.interval = 61s}), STROBO_INVALID, "interval"));
  EXPECT_TRUE(fails_with(start({.mode = static_cast<Mode>(3)}), STROBO_INVALID, "mode"));
  EXPECT_TRUE(fails_with(start({.features = {"stakcs"}}), STROBO_INVALID, "stakcs"));
  EXPECT_TRUE(fails_with(start({.ring_bytes = kSmallestRing - 1}), STROBO_INVALID, "ring"));
  EXPECT_TRUE(fails_with(start({.ring_bytes = (1 << 30) + 1}), STROBO_INVALID, "ring"));
  EXPECT_TRUE(fails_with(start({.save_gap = -1s}), STROBO_INVALID, "gap"));
  const TempDir folder;
  EXPECT_TRUE(fails_with(start({.ring_file = folder / "missing/ring"}), STROBO_SYSTEM,
                         std::filesystem::path("missing/ring").make_preferred().string()));
}

TEST(Profiler, TakesNullAndWrongSizesAcrossTheAbi) {
  strobo_profiler* profiler = nullptr;
  strobo_profiler_options options = STROBO_PROFILER_DEFAULTS;
  options.size = 0;
  EXPECT_TRUE(fails_with(Status::of(strobo_profiler_create, &options, &profiler), STROBO_INVALID, "size"));
  EXPECT_EQ(strobo_profiler_create(nullptr, nullptr, nullptr), STROBO_INVALID);
  for (const auto call : {strobo_profiler_start, strobo_profiler_stop, strobo_profiler_pause, strobo_profiler_resume}) {
    EXPECT_TRUE(fails_with(Status::of(call, nullptr), STROBO_INVALID));
  }
  EXPECT_EQ(strobo_sampler_start(nullptr, nullptr), STROBO_INVALID);
  EXPECT_EQ(strobo_feature_define(nullptr, nullptr, nullptr), STROBO_INVALID);
  EXPECT_EQ(strobo_state_define(nullptr, nullptr, nullptr), STROBO_INVALID);
  EXPECT_EQ(strobo_track_create(nullptr, 1, nullptr, nullptr), STROBO_INVALID);

  ASSERT_EQ(strobo_profiler_create(nullptr, &profiler, nullptr), STROBO_OK);
  ASSERT_EQ(strobo_profiler_start(profiler, nullptr), STROBO_OK);
  EXPECT_EQ(strobo_profiler_get_info(profiler, nullptr, nullptr), STROBO_INVALID);
  EXPECT_EQ(strobo_profiler_save(profiler, nullptr, 0, nullptr), STROBO_INVALID);
  EXPECT_EQ(strobo_profiler_save_to_memory(profiler, nullptr, nullptr, 0, nullptr), STROBO_INVALID);
  EXPECT_EQ(strobo_profiler_request_save(profiler, nullptr, nullptr), STROBO_INVALID);
  EXPECT_EQ(strobo_profiler_gather(profiler, nullptr, nullptr), STROBO_INVALID);
  EXPECT_EQ(strobo_profiler_recent_states(profiler, 0, 1, nullptr, nullptr), STROBO_INVALID);
  strobo_profiler_destroy(profiler);
  EXPECT_FALSE(strobo_is_active());

  strobo_profiler_destroy(nullptr);
  strobo_sampler_destroy(nullptr);
  strobo_track_destroy(nullptr);
  strobo_backtrace_free(nullptr);
  strobo_bursts_free(nullptr);
  strobo_free(nullptr);
}

}  // namespace
}  // namespace strobo::test
