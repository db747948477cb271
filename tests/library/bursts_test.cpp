// Scheduled sampling of one thread.
#include <algorithm>
#include <future>
#include <optional>
#include <random>
#include <set>

#include "library/checks.h"
#include "library/workloads.h"
#include "machine_code.h"

namespace strobo::test {
namespace {

using Bursts = std::vector<Burst>;

// Takes what a sampler gives to its callback.
class Receiver {
 public:
  SamplerOptions with(SamplerOptions options) {
    options.done = [this](Bursts bursts) {
      bursts_ = std::move(bursts);
      thread_ = thread_id();
      ++calls_;
    };
    return options;
  }

  const Bursts& wait(int calls = 1) {
    if (!wait_until([&] { return calls_ >= calls; })) throw std::runtime_error("the callback never came");
    return bursts_;
  }

  int calls() const { return calls_; }
  uint64_t thread() const { return thread_; }

 private:
  Bursts bursts_;
  uint64_t thread_ = 0;
  std::atomic<int> calls_ = 0;
};

const SamplerOptions kBrief = {.samples_per_burst = 20, .sampling_interval = 1ms};
const SamplerOptions kEndless = {.samples_per_burst = 10'000, .sampling_interval = 50ms};

Bursts sample(uint64_t thread, const SamplerOptions& options) {
  Receiver receiver;
  Sampler sampler(thread, receiver.with(options));
  if (const Status status = sampler.start(); !status) throw std::runtime_error(status.message());
  return receiver.wait();
}

size_t frames_in(const Burst::Sample& sample, std::string_view function) {
  return std::ranges::count_if(
      sample.frames, [&](const Burst::Frame& frame) { return is_in_function(frame.address, std::string(function)); });
}

// All samples, or those under a function.
uint32_t count(const Burst& burst, std::string_view function = "") {
  uint32_t total = 0;
  for (const Burst::Sample& each : burst.samples)
    total += function.empty() || frames_in(each, function) ? each.count : 0;
  return total;
}

FRAME void stay_until(const std::atomic<bool>& done) {
  while (!done) spin(50us);
}

// Its stack only ever grows, until `done`.
FRAME void descend(int levels_left, std::atomic<bool>& begun, const std::atomic<bool>& done) {
  begun = true;
  spin(500us);
  if (levels_left == 0 || done) return stay_until(done);
  descend(levels_left - 1, begun, done);
}

TEST(Bursts, HaveChromiumsDefaults) {
  const strobo_sampler_options c = STROBO_SAMPLER_DEFAULTS;
  const SamplerOptions cpp;
  const auto expected = std::tuple(0s, 1U, 10s, 300U, 100ms, false);
  EXPECT_TRUE(std::tuple(Duration(c.initial_delay_ns), c.bursts, Duration(c.burst_interval_ns), c.samples_per_burst,
                         Duration(c.sampling_interval_ns), c.keep_order != 0) == expected);
  EXPECT_TRUE(std::tuple(cpp.initial_delay, cpp.bursts, cpp.burst_interval, cpp.samples_per_burst,
                         cpp.sampling_interval, cpp.keep_order) == expected);
}

TEST(Bursts, SampleARunningThreadWhetherRegisteredOrNot) {
  for (const char* name : {"target", ""}) {
    const BusyThread target(name);
    const Bursts bursts = sample(target.id(), kBrief);
    ASSERT_EQ(bursts.size(), 1U);
    EXPECT_EQ(bursts[0].thread_id, target.id());
    EXPECT_EQ(count(bursts[0]), 20U);
    EXPECT_GT(count(bursts[0], "first_work"), 0U) << name;
    for (const Burst::Sample& each : bursts[0].samples) EXPECT_TRUE(each.whole || each.frames.empty());
  }
}

TEST(Bursts, SampleABlockedThreadWithoutWakingItAndMergeEqualStacks) {
  const ParkedThread target("target");
  const Burst burst = sample(target.id(), kBrief).at(0);
  ASSERT_EQ(burst.samples.size(), 1U);
  EXPECT_EQ(count(burst, "parked_here"), 20U);
  EXPECT_TRUE(burst.samples[0].whole);
  EXPECT_EQ(target.interruptions(), 0);
}

TEST(Bursts, SampleTheThreadThatAsks) {
  std::atomic<bool> done = false;
  Burst burst;
  Sampler sampler(thread_id(), {.samples_per_burst = 50, .sampling_interval = 2ms, .done = [&](Bursts bursts) {
                                  burst = bursts.at(0);
                                  done = true;
                                }});
  ASSERT_OK(sampler.start());
  stay_until(done);
  EXPECT_EQ(count(burst), 50U);
  EXPECT_GT(count(burst, "stay_until"), 0U);
}

TEST(Bursts, KeepEqualSamplesApartWhenOrderIsKept) {
  const ParkedThread target("target");
  const Burst burst = sample(target.id(), {.samples_per_burst = 9, .sampling_interval = 1ms, .keep_order = true}).at(0);
  ASSERT_EQ(burst.samples.size(), 9U);
  EXPECT_EQ(burst.samples[0].count, 1U);
  EXPECT_EQ(std::ranges::count(burst.samples, burst.samples[0]), 9);
}

TEST(Bursts, KeepTheOrderInWhichSamplesWereTaken) {
  std::vector<size_t> depths;
  ASSERT_TRUE(wait_until([&] {
    std::atomic<bool> begun = false;
    std::atomic<bool> done = false;
    const BusyThread target("target", [&] { descend(200, begun, done); });
    EXPECT_TRUE(wait_until([&] { return begun.load(); }));
    const Bursts bursts = sample(target.id(), {.samples_per_burst = 30, .sampling_interval = 2ms, .keep_order = true});
    done = true;
    depths.clear();
    for (const Burst::Sample& each : bursts.at(0).samples) {
      if (!each.frames.empty()) depths.push_back(frames_in(each, "descend"));
    }
    return std::set(depths.begin(), depths.end()).size() >= 3;
  }));
  EXPECT_TRUE(std::ranges::is_sorted(depths)) << testing::PrintToString(depths);
}

#ifdef OWN_BUILD_ID  // Apple's linker cannot be given one.
TEST(Bursts, NameTheModuleOfEachFrame) {
  const ParkedThread target("target");
  const Burst burst = sample(target.id(), kBrief).at(0);
  Names build_ids;
  for (const Burst::Frame& frame : burst.samples.at(0).frames) {
    const Burst::Module& module = burst.modules.at(frame.module);
    EXPECT_EQ(module.base, place_of(frame.address).module_base);
    const std::filesystem::path known =
        module.build_id == OWN_BUILD_ID ? own_executable() : place_of(frame.address).module_path;
    // Wine maps a system DLL from its own folder, and tells the program of a copy.
    EXPECT_TRUE(std::filesystem::equivalent(module.path, known) ||
                (std::filesystem::exists(known) && read_file(module.path) == read_file(known)))
        << module.path << " is not " << known;
    build_ids.push_back(module.build_id);
  }
  EXPECT_THAT(build_ids, Contains(OWN_BUILD_ID));
  EXPECT_NE(build_ids.front(), OWN_BUILD_ID) << "the innermost frame is in the system's library";
  EXPECT_EQ(std::set(burst.modules.begin(), burst.modules.end()).size(), burst.modules.size());
}
#endif

TEST(Bursts, GiveGeneratedCodeNoModule) {
  const char* code = generate(machine_code::kLoopUntilSet);

  std::optional<Burst::Frame> generated;
  {
    std::atomic<bool> done = false;
    const BusyThread target("target", [&] { reinterpret_cast<void (*)(void*)>(const_cast<char*>(code))(&done); });
    EXPECT_TRUE(wait_until([&] {
      const Bursts bursts = sample(target.id(), kBrief);
      for (const Burst::Sample& each : bursts.at(0).samples) {
        if (!each.frames.empty() && each.frames[0].address - reinterpret_cast<uint64_t>(code) < 64) {
          generated = each.frames[0];
        }
      }
      return generated.has_value();
    }));
    done = true;
  }
  EXPECT_EQ(generated.value().module, -1);
}

TEST(Bursts, HaveFramesThatAreComparableAndOrdered) {
  using Frame = Burst::Frame;
  EXPECT_TRUE((Frame{1, 0} == Frame{1, 0} && Frame{1, 0} != Frame{1, -1}));
  EXPECT_TRUE((Frame{1, 5} < Frame{2, 0} && Frame{1, -1} < Frame{1, 0}));
}

TEST(Bursts, AreNeverEarlyAndStateTheirDurationAndPeriod) {
  const ParkedThread target("target");
  const Time start = Clock::now();
  const Bursts bursts = sample(
      target.id(),
      {.initial_delay = 30ms, .bursts = 3, .burst_interval = 40ms, .samples_per_burst = 6, .sampling_interval = 2ms});
  const Duration elapsed = Clock::now() - start;
  EXPECT_GE(elapsed, 30ms + 2 * 40ms + 5 * 2ms);
  ASSERT_EQ(bursts.size(), 3U);
  Duration total{};
  for (const Burst& burst : bursts) {
    EXPECT_EQ(count(burst), 6U);
    EXPECT_EQ(burst.period, 2ms);
    EXPECT_GT(burst.duration, 0ms);
    total += burst.duration;
  }
  EXPECT_LE(total, elapsed - 30ms);
}

TEST(Bursts, CallBackOnceOnAnotherThreadEvenWithNone) {
  const ParkedThread target("target");
  Receiver receiver;
  {
    Sampler sampler(target.id(), receiver.with({.initial_delay = 1h}));
    ASSERT_OK(sampler.start());
    sampler.stop();
    EXPECT_TRUE(receiver.wait().empty());
    sampler.stop();
  }
  EXPECT_EQ(receiver.calls(), 1);
  EXPECT_NE(receiver.thread(), thread_id());
  EXPECT_NE(receiver.thread(), target.id());
}

TEST(Bursts, RefuseASecondStartButMayBeStartedAgainAfterwards) {
  Receiver receiver;
  Sampler sampler(thread_id(), receiver.with(kEndless));
  for (int round = 1; round <= 2; ++round) {
    ASSERT_TRUE(
        wait_until([&] { return static_cast<bool>(sampler.start()); }));  // The callback may still be returning.
    EXPECT_TRUE(fails_with(sampler.start(), STROBO_WRONG_STATE));
    sampler.stop();
    receiver.wait(round);
  }
  EXPECT_EQ(receiver.calls(), 2);
}

TEST(Bursts, WithoutACallbackGoToTheStoreWhichAnyThreadDrains) {
  const ParkedThread target("target");
  std::vector<std::unique_ptr<Sampler>> samplers;
  for (uint32_t size = 1; size <= 4; ++size) {
    const SamplerOptions options = {
        .bursts = 2, .burst_interval = 5ms, .samples_per_burst = size, .sampling_interval = 1ms};
    ASSERT_OK(samplers.emplace_back(std::make_unique<Sampler>(target.id(), options))->start());
  }
  std::array<std::atomic<int>, 5> bursts_by_size{};
  std::atomic<int> taken = 0;
  const auto drain = [&] {
    for (const Burst& burst : take_pending_bursts()) ++bursts_by_size.at(count(burst)), ++taken;
    return taken >= 8;
  };
  std::future<bool> other = std::async(std::launch::async, [&] { return wait_until(drain); });
  ASSERT_TRUE(wait_until(drain) && other.get());
  for (uint32_t size = 1; size <= 4; ++size) EXPECT_EQ(bursts_by_size[size], 2);
  EXPECT_TRUE(take_pending_bursts().empty());
}

TEST(Bursts, StopWaitsForNothingAndDropsTheBurstInProgress) {
  const ParkedThread target("target");
  std::atomic<bool> stop_returned = false;
  std::promise<size_t> received;
  SamplerOptions options = kEndless;
  options.done = [&](const Bursts& bursts) {
    EXPECT_TRUE(wait_until([&] { return stop_returned.load(); }));
    received.set_value(bursts.size());
  };
  Sampler sampler(target.id(), options);
  ASSERT_OK(sampler.start());
  sample(target.id(), kBrief);  // By its end the other has begun.
  sampler.stop();
  stop_returned = true;
  EXPECT_EQ(received.get_future().get(), 0U);
}

TEST(Bursts, StopKeepsTheCompleteOnes) {
  const ParkedThread target("target");
  Bursts bursts;
  ASSERT_TRUE(wait_until([&] {
    Receiver receiver;
    Sampler sampler(
        target.id(),
        receiver.with({.bursts = 2, .burst_interval = 1h, .samples_per_burst = 3, .sampling_interval = 1ms}));
    EXPECT_OK(sampler.start());
    sample(target.id(), kBrief);
    sampler.stop();
    bursts = receiver.wait();
    return !bursts.empty();
  }));
  ASSERT_EQ(bursts.size(), 1U);
  EXPECT_EQ(count(bursts[0]), 3U);
}

TEST(Bursts, MayBeDestroyedAtAnyMoment) {
  const BusyThread target("target");
  std::minstd_rand random(1);
  for (int round = 0; round < 150; ++round) {
    Receiver receiver;
    {
      Sampler sampler(
          target.id(),
          receiver.with({.bursts = 3, .burst_interval = 500us, .samples_per_burst = 3, .sampling_interval = 100us}));
      ASSERT_OK(sampler.start());
      std::this_thread::sleep_for(random() % 2000 * 1us);
    }
    ASSERT_EQ(receiver.calls(), 1);
    for (const Burst& burst : receiver.wait()) ASSERT_EQ(count(burst), 3U);
  }
}

TEST(Bursts, MayBeDestroyedFromTheCallback) {
  std::optional<Sampler> sampler;
  std::atomic<bool> started = false;
  std::atomic<uint32_t> samples = 0;
  SamplerOptions options = kBrief;
  options.done = [&](const Bursts& bursts) {
    EXPECT_TRUE(wait_until([&] { return started.load(); }));
    sampler.reset();
    samples = count(bursts.at(0));
  };
  ASSERT_OK(sampler.emplace(thread_id(), options).start());
  started = true;
  ASSERT_TRUE(wait_until([&] { return samples != 0; }));
  EXPECT_EQ(samples, 20U);
  EXPECT_EQ(sample(thread_id(), kBrief).size(), 1U);
}

TEST(Bursts, EndWhenTheirThreadDoes) {
  std::minstd_rand random(1);
  for (int round = 0; round < 40; ++round) {
    std::optional<BusyThread> target(std::in_place, round % 2 ? "target" : "", [] { spin(10us); });
    Receiver receiver;
    Sampler sampler(
        target->id(),
        receiver.with({.bursts = 100'000, .burst_interval = 2ms, .samples_per_burst = 10, .sampling_interval = 100us}));
    ASSERT_OK(sampler.start());
    std::this_thread::sleep_for(random() % 4000 * 1us);
    target.reset();
    for (const Burst& burst : receiver.wait()) ASSERT_EQ(count(burst), 10U);
  }
}

TEST(Bursts, RunBesideAFlightRecorderOnTheSameThread) {
  Profiler profiler({.mode = Mode::kCpu, .threads = {"target"}});
  ASSERT_OK(profiler.start());
  std::atomic<Duration> measured{};
  {
    const BusyThread target("target", [&] { measured = measured.load() + first_work(); });
    EXPECT_GT(count(sample(target.id(), {.samples_per_burst = 300, .sampling_interval = 300us}).at(0), "first_work"),
              0U);
    // The burst's interrupts cost the thread time in the kernel, of which up to ten ticks may end without a stack.
    ASSERT_TRUE(wait_until([&] { return measured.load() >= 400ms; }));
  }
  EXPECT_TRUE(is_about(1e3 * weight_under(Saved(profiler).stacks(), "first_work"), measured));
}

TEST(Bursts, RefuseInvalidOptionsAndSayWhy) {
  const auto start = [](uint64_t thread, const SamplerOptions& options) { return Sampler(thread, options).start(); };
  EXPECT_TRUE(fails_with(start(thread_id(), {.initial_delay = -1s}), STROBO_INVALID, "delay"));
  EXPECT_TRUE(fails_with(start(thread_id(), {.bursts = 0}), STROBO_INVALID, "burst"));
  EXPECT_TRUE(fails_with(start(thread_id(), {.burst_interval = -1s}), STROBO_INVALID, "interval"));
  EXPECT_TRUE(fails_with(start(thread_id(), {.samples_per_burst = 0}), STROBO_INVALID, "samples"));
  EXPECT_TRUE(fails_with(start(thread_id(), {.sampling_interval = 99us}), STROBO_INVALID, "interval"));
  EXPECT_TRUE(fails_with(start(uint64_t{1} << 30, {}), STROBO_INVALID, "thread"));
}

}  // namespace
}  // namespace strobo::test
