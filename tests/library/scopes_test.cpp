// What a thread says of itself on each sample: labels, tags and states, and the features that choose among them.
#include <algorithm>
#include <csetjmp>
#include <map>
#include <numeric>

#include "library/checks.h"
#include "library/workloads.h"

namespace strobo::test {

extern "C" {

[[gnu::always_inline]] inline void inlined_inner(const std::function<void()>& work) {
  STROBO_LABEL("in inner");
  work();
}

[[gnu::always_inline]] inline void inlined_outer(const std::function<void()>& work) {
  STROBO_LABEL("in outer", "layout");
  inlined_inner(work);
}

// As a binding to another language does it.
FRAME void labelled_callee(const std::function<void()>& work) {
  strobo_scope scope{};
  strobo_label_begin(&scope, strobo_text_of("by call"), {}, {});
  {
    const Label label("by guard");
    inlined_outer(work);
  }
  strobo_scope_end(&scope);
}

FRAME void labelled_caller(const std::function<void()>& work) {
  STROBO_LABEL("in caller");
  labelled_callee(work);
}

FRAME void labelled_recursion(int levels) {
  STROBO_LABEL("level");
  levels > 1 ? labelled_recursion(levels - 1) : (void)first_work();
}

FRAME void jump_out_of_a_label(std::jmp_buf landing) {
  strobo_scope scope{};
  strobo_label_begin(&scope, strobo_text_of("left open"), {}, {});
  std::longjmp(landing, 1);
}

}  // extern "C"

namespace {

Names true_order_down_to(const std::string& innermost) {
  Names order = {"labelled_caller", "in caller", "labelled_callee", "by call",  "by guard",
                 "inlined_outer",   "in outer",  "inlined_inner",   "in inner", innermost};
  if (!kNamesInlinedFunctions)
    std::erase_if(order, [](const std::string& name) { return name.starts_with("inlined"); });
  return order;
}

TEST(Labels, StandAmongNativeAndInlinedFramesInTrueOrder) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  labelled_caller([] { first_work(); });
  second_work();
  const std::vector<FoldedStack> stacks = Saved(profiler).stacks();
  const Names order = true_order_down_to("first_work");
  EXPECT_THAT(orders_of(stacks, "first_work", order), ElementsAre(order));
  EXPECT_THAT(orders_of(stacks, "second_work", order), ElementsAre(IsEmpty()));
}

TEST(Labels, KeepThatOrderOnAWaitingThread) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  const ParkedThread parked("parked", labelled_caller);
  const Names order = true_order_down_to("parked_here");
  EXPECT_THAT(orders_of(stacks_once_waiting_in(profiler, "parked_here"), "parked_here", order), ElementsAre(order));
}

TEST(Labels, FollowEachLevelOfARecursion) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  labelled_recursion(3);
  const std::string function = "labelled_recursion";
  EXPECT_THAT(orders_of(Saved(profiler).stacks(), "first_work", {function, "level"}),
              ElementsAre(Names{function, "level", function, "level", function, "level"}));
}

TEST(Labels, CopyTheirTextsAndCutLongOnes) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  {
    std::string url = "page-one.html";
    STROBO_LABEL("load", "network", url);
    STROBO_LABEL(std::string(300, 'n'));
    std::ranges::fill(url, '?');
    first_work();
  }
  const Names frames = Saved(profiler).frames();
  EXPECT_THAT(frames, Contains(testing::AllOf(testing::StartsWith("load"), HasSubstr("page-one.html"))));
  EXPECT_THAT(frames, Contains(std::string(255, 'n')));
}

TEST(Labels, LeftOpenByALongjmpEndWithTheOneAroundThem) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  {
    STROBO_LABEL("around");
    std::jmp_buf landing;
    if (setjmp(landing) == 0) jump_out_of_a_label(landing);
  }
  STROBO_LABEL("after");
  first_work();
  EXPECT_THAT(orders_of(Saved(profiler).stacks(), "first_work", {"around", "left open", "after"}),
              ElementsAre(Names{"after"}));
}

TEST(Labels, NestedTooDeepAreCountedAndSpoilNothing) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  labelled_recursion(2000);
  STROBO_LABEL("after");
  second_work();
  const Saved saved(profiler);
  const std::vector<FoldedStack> stacks = saved.stacks();
  const Names kept = orders_of(stacks, "first_work", {"level"}).at(0);
  EXPECT_GT(kept.size(), 100U);
  EXPECT_EQ(saved.info().number("/dropped_scopes"), 2000 - kept.size());
  EXPECT_THAT(orders_of(stacks, "second_work", {"level", "after"}), ElementsAre(Names{"after"}));
}

TEST(Labels, BegunBeforeAnyProfilerAreSeenOnlyIfTheHostAsks) {
  for (const bool always : {true, false}) {
    ASSERT_OK(configure({.always_annotate = always}));
    bool evaluated = false;
    STROBO_LABEL((evaluated = true, "early"));
    Profiler profiler;
    ASSERT_OK(profiler.start());
    first_work();
    EXPECT_EQ(evaluated, always);
    EXPECT_THAT(orders_of(Saved(profiler).stacks(), "first_work", {"early"}), ElementsAre(Names(always, "early")));
  }
}

TEST(Labels, MayOutliveTheirProfiler) {
  auto profiler = std::make_unique<Profiler>();
  ASSERT_OK(profiler->start());
  {
    STROBO_LABEL("across");
    STROBO_SPAN("across");
    profiler.reset();
  }
  profiler = std::make_unique<Profiler>();
  ASSERT_OK(profiler->start());
  first_work();
  EXPECT_THAT(orders_of(Saved(*profiler).stacks(), "first_work", {"across"}), ElementsAre(IsEmpty()));
}

TEST(Tags, FilterAndGroupSamplesAndTheInnerOneHolds) {
  Profiler profiler({.threads = {"main"}});
  ASSERT_OK(profiler.start());
  Duration acme{};
  Duration globex{};
  {
    const Tag tenant("tenant", std::string("acme"));
    STROBO_TAG("route", "/search");
    acme += first_work(2 * kWork);
    {
      STROBO_TAG("tenant", "globex");
      globex += second_work(2 * kWork);
    }
    acme += first_work(2 * kWork);
  }
  third_work();

  const Saved saved(profiler);
  EXPECT_THAT(saved.works({"--tag", "tenant=acme"}), ElementsAre("first_work"));
  EXPECT_THAT(saved.works({"--tag", "tenant=globex"}), ElementsAre("second_work"));
  EXPECT_THAT(saved.works({"--tag", "route=/search"}), ElementsAre("first_work", "second_work"));
  const Json report = saved.report({"--group-by", "tenant"});
  EXPECT_TRUE(is_about(report.number(report.find("/groups", "value", "acme") + "/weight"), acme));
  EXPECT_TRUE(is_about(report.number(report.find("/groups", "value", "globex") + "/weight"), globex));
}

TEST(Tags, AndStatesAreOnWaitsTooAndOnTheirOwnThreadAlone) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  const ParkedThread parked("parked", [](const ParkedThread::Park& park) {
    STROBO_TAG("tenant", "acme");
    STROBO_STATE(STROBO_STATE_EXTERNAL);
    park();
  });
  first_work();
  stacks_once_waiting_in(profiler, "parked_here");
  const Saved saved(profiler);
  for (const Names& filter : {Names{"--tag", "tenant=acme"}, Names{"--state", "external"}}) {
    EXPECT_THAT(saved.frames("wall", filter), testing::AllOf(Contains("parked_here"), Not(Contains("first_work"))));
  }
}

double time_in_state(const Json& report, const std::string& state) {
  return report.number(report.find("/states", "name", state) + "/weight");
}

TEST(States, BuiltInAndOwnOnesNestAndBreakTimeDown) {
  const strobo_state physics = define_state("physics");
  EXPECT_GT(physics, STROBO_STATE_IDLE);
  EXPECT_EQ(define_state("physics"), physics);
  EXPECT_EQ(define_state("gc"), STROBO_STATE_GC);

  Profiler profiler({.threads = {"main"}});
  ASSERT_OK(profiler.start());
  std::map<std::string, Duration> measured;
  {
    const State outer(STROBO_STATE_SCRIPT);
    for (const std::string name : {"gc", "compiler", "external", "idle", "physics"}) {
      measured["script"] += first_work(kWork / 2);
      STROBO_STATE(define_state(name));
      measured[name] += second_work(name == "physics" ? 3 * kWork : kWork);
    }
  }
  third_work();
  const Saved saved(profiler);
  const Json report = saved.report();
  for (const auto& [name, time] : measured) EXPECT_TRUE(is_about(time_in_state(report, name), time)) << name;
  EXPECT_THAT(saved.works({"--state", "script"}), ElementsAre("first_work"));
}

TEST(States, AreReadAtTheSameInstantAsTheStack) {
  Profiler profiler({.interval = 100us, .mode = Mode::kCpu});
  ASSERT_OK(profiler.start());
  for (const Duration end = thread_cpu_time() + 300ms; thread_cpu_time() < end;) {
    STROBO_STATE(STROBO_STATE_SCRIPT);
    first_work(1us);
    STROBO_STATE(STROBO_STATE_GC);
    second_work(1us);
  }
  const Saved saved(profiler);
  EXPECT_THAT(saved.works({"--state", "script"}), ElementsAre("first_work"));
  EXPECT_THAT(saved.works({"--state", "gc"}), ElementsAre("second_work"));
}

// Stays in a state until the window shows nothing else.
void fill_window(Profiler& profiler, strobo_state state, Duration window) {
  STROBO_STATE(state);
  ASSERT_TRUE(wait_until([&] {
    spin(window * 5 / 4);  // A short wait that no check sees has no state.
    const auto times = profiler.recent_states(window, thread_id());
    const Duration total = std::accumulate(times.begin(), times.end(), Duration());
    EXPECT_LE(total, window * 5 / 4);
    return times[state] == total && total >= window * 3 / 4;
  }));
}

TEST(States, HaveASlidingWindowForOneThreadOrAll) {
  constexpr Duration kWindow = 100ms;
  for (const Mode mode : {Mode::kWall, Mode::kStates}) {
    Profiler profiler({.mode = mode});
    const Time start = Clock::now();
    ASSERT_OK(profiler.start());
    const ParkedThread idle("idle", [](const ParkedThread::Park& park) {
      STROBO_STATE(STROBO_STATE_IDLE);
      park();
    });
    fill_window(profiler, STROBO_STATE_SCRIPT, kWindow);
    fill_window(profiler, STROBO_STATE_GC, kWindow);

    const auto own = profiler.recent_states(1h, thread_id());
    EXPECT_GE(own[STROBO_STATE_SCRIPT], kWindow * 3 / 4);
    EXPECT_LE(own[STROBO_STATE_SCRIPT] + own[STROBO_STATE_GC], Clock::now() - start + 10ms);
    EXPECT_EQ(own[STROBO_STATE_IDLE], 0ms);
    EXPECT_TRUE(wait_until([&] { return profiler.recent_states(1h)[STROBO_STATE_IDLE] >= kWindow; }));
  }
}

TEST(States, AloneAreRecordedWithoutStacks) {
  Profiler profiler({.interval = 100us, .mode = Mode::kStates, .threads = {"main"}});
  ASSERT_OK(profiler.start());
  const Time start = Clock::now();
  fill_window(profiler, STROBO_STATE_COMPILER, 100ms);
  const Duration elapsed = Clock::now() - start;
  ASSERT_OK(profiler.stop());
  const Saved saved(profiler);
  EXPECT_EQ(saved.info().string("/mode"), "states");
  EXPECT_TRUE(is_between(time_in_state(saved.report({"--metric", "wall"}), "compiler"), 75ms, elapsed * 5 / 4 + 10ms));
  EXPECT_THAT(saved.frames("wall"), Not(Contains("main")));
}

TEST(Features, AreListedAndTheProgramsOwnGateItsMarkers) {
  const Feature layers("layer-dump");
  ASSERT_OK(layers.status());
  EXPECT_THAT(features(), IsSupersetOf({"stacks", "leaf", "script", "tracks", "tasks", "privacy", "layer-dump"}));
  EXPECT_TRUE(fails_with(Feature("two,names").status(), STROBO_INVALID));
  EXPECT_FALSE(Feature("stacks").is_active());

  Profiler plain;
  ASSERT_OK(plain.start());
  EXPECT_TRUE(Feature("stacks").is_active());
  EXPECT_FALSE(layers.is_active());

  Profiler detailed({.features = {"layer-dump"}});
  ASSERT_OK(detailed.start());
  EXPECT_TRUE(layers.is_active());
  EXPECT_TRUE(Feature("layer-dump").is_active());
  EXPECT_THAT(detailed.info().features, Contains("layer-dump"));
  EXPECT_THAT(Saved(detailed).info().strings("/features"), Contains("layer-dump"));
  ASSERT_OK(detailed.stop());
  EXPECT_FALSE(layers.is_active());
}

TEST(Features, WithoutStacksLeaveTheLabelsAndLeafAddsOneFrame) {
  Profiler labels({.mode = Mode::kCpu, .features = {"-stacks"}});
  Profiler leaf({.mode = Mode::kCpu, .features = {"-stacks", "leaf"}});
  Profiler whole({.mode = Mode::kCpu});
  for (Profiler* profiler : {&labels, &leaf, &whole}) ASSERT_OK(profiler->start());
  labelled_caller([] { first_work(); });

  const Names all = true_order_down_to("spin");
  const Names just_labels = {"in caller", "by call", "by guard", "in outer", "in inner"};
  const Names with_leaf = {"in caller", "by call", "by guard", "in outer", "in inner", "spin"};
  EXPECT_THAT(orders_of(Saved(labels).stacks(), "in inner", all), ElementsAre(just_labels));
  EXPECT_THAT(orders_of(Saved(leaf).stacks(), "spin", all), ElementsAre(with_leaf));
  EXPECT_THAT(orders_of(Saved(whole).stacks(), "spin", all), ElementsAre(all));
}

TEST(Features, ScriptTracksAndTasksAreOffForOneProfilerAndOnForAnother) {
  Profiler with;
  Profiler without({.features = {"-script", "-tracks", "-tasks"}});
  ASSERT_OK(with.start());
  ASSERT_OK(without.start());
  {
    STROBO_LABEL("onclick", "script");
    STROBO_LABEL("reflow", "layout");
    const Span run("job", Task::post("job"));
    first_work();
  }
  Track gpu("GPU", 1e9);
  gpu.calibrate(1'000'000, Clock::now() - 1ms);
  gpu.span("draw", 1'000'000, 1'500'000);
  mark("plain");

  const Saved full(with);
  const Saved bare(without);
  EXPECT_THAT(orders_of(full.stacks(), "first_work", {"onclick", "reflow"}), ElementsAre(Names{"onclick", "reflow"}));
  EXPECT_THAT(orders_of(bare.stacks(), "first_work", {"onclick", "reflow"}), ElementsAre(Names{"reflow"}));
  EXPECT_THAT(full.markers(), UnorderedElementsAre("job", "draw", "plain"));
  EXPECT_THAT(bare.markers(), ElementsAre("plain"));
}

TEST(Features, PrivacyKeepsPlantedSecretsOutOfTheBytes) {
  const TempDir folder;
  Profiler open;
  Profiler discreet({.features = {"privacy"}, .ring_bytes = 1 << 20, .ring_file = folder / "ring"});
  ASSERT_OK(open.start());
  ASSERT_OK(discreet.start());
  const auto annotated = [](const std::function<void()>& work) {
    STROBO_LABEL("load", "network", "secret-url");
    STROBO_TAG("user", "secret-tag");
    Span span("request");
    const Backtrace backtrace = Backtrace::take();
    mark("login", {.fields = {{"name", "secret-field"}, {"tries", 3}}, .with_stack = true});
    mark("later", {.backtrace = &backtrace});
    work();
    span.finish({.fields = {{"body", "secret-span-field"}}});
  };
  annotated([] { first_work(); });
  const ParkedThread parked("parked", annotated);
  stacks_once_waiting_in(discreet, Gate::kWaitFrame);
  ASSERT_OK(discreet.stop());

  const Saved revealing(open);
  const Saved saved(discreet);
  const std::string own_folder = std::filesystem::path(own_executable()).parent_path().string();
  Names secrets = {"secret-url", "secret-tag", "secret-field", "secret-span-field", own_folder};
  for (const std::string& word : testing::internal::GetArgvs()) {
    if (word.starts_with("--gtest")) secrets.push_back(word);
  }
  for (const std::string& secret : secrets) {
    EXPECT_NE(read_file(revealing.path()).find(secret), std::string::npos) << secret << " cannot be found this way";
    EXPECT_EQ(read_file(saved.path()).find(secret), std::string::npos) << secret;
    EXPECT_EQ(read_file(folder / "ring").find(secret), std::string::npos) << secret;
  }
  EXPECT_THAT(saved.frames("cpu", {"--symbol-dir", own_folder}), IsSupersetOf({"load", "first_work"}));
  const Json report = saved.report({"--markers"});
  EXPECT_EQ(report.number(report.find("/markers", "name", "login") + "/fields/tries"), 3);
}

}  // namespace
}  // namespace strobo::test
