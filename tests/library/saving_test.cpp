// The ways to get a recording out of a running profiler.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "library/checks.h"
#include "library/workloads.h"

namespace strobo::test {
namespace {

// The end of a requested save or of a gather.
class Completion {
 public:
  SaveRequest request(Duration before = {}, Duration after = {}) {
    const auto done = [](void* self, strobo_status code, const char* message) {
      static_cast<Completion*>(self)->finish(Status(code, message));
    };
    return {before, after, done, this};
  }

  void finish(const Status& status) {
    status_ = status;
    time_ = Clock::now();
    thread_ = thread_id();
  }

  const Status& wait() const {
    if (!wait_until([this] { return thread_ != 0; })) throw std::runtime_error("the callback never came");
    return status_;
  }

  uint64_t thread() const { return thread_; }  // Zero until then.
  Time time() const { return time_; }

 private:
  Status status_;
  Time time_;
  std::atomic<uint64_t> thread_ = 0;
};

TEST(Saving, ToAPathADescriptorOrMemoryWithoutStopping) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  first_work();
  const Saved by_path(profiler);

  second_work();
  const Saved by_descriptor;
  const int descriptor = open(by_descriptor.path().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  ASSERT_OK(profiler.save_to_descriptor(descriptor));
  EXPECT_EQ(close(descriptor), 0);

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
  EXPECT_TRUE(fails_with(profiler.save(folder / "missing/file"), STROBO_SYSTEM, "missing/file"));
  EXPECT_FALSE(profiler.save_to_descriptor(-1));

  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  close(ends[0]);
  const auto earlier = std::signal(SIGPIPE, SIG_DFL);
  EXPECT_TRUE(fails_with(profiler.save_to_descriptor(ends[1]), STROBO_SYSTEM));
  std::signal(SIGPIPE, earlier);
  close(ends[1]);

  Completion completion;
  ASSERT_OK(profiler.request_save((folder / "missing/file").c_str(), completion.request()));
  EXPECT_TRUE(fails_with(completion.wait(), STROBO_SYSTEM, "missing/file"));
  EXPECT_THAT(Saved(profiler).frames(), Contains("first_work"));
}

std::function<void()> in_handler;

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
    in_handler = [&] { status = profiler.request_save(saved.path().c_str(), completion.request(margin, margin)); };
    std::signal(SIGUSR1, [](int) { in_handler(); });
    const Time start = Clock::now();
    mark("just before");
    const Time trigger = Clock::now();
    raise(SIGUSR1);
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

// A forked child with a socket to its parent. Its status is 0 if `body` returns true.
class Child {
 public:
  explicit Child(const std::function<bool(int socket)>& body) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0 || (pid_ = fork()) < 0)
      throw std::runtime_error("no child");
    close(ends[pid_ == 0 ? 0 : 1]);
    if (pid_ == 0) _exit(body(ends[1]) ? 0 : 1);
    socket_ = ends[0];
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ != 0 && kill(pid_, SIGKILL) == 0) wait();
    close(socket_);
  }

  int socket() const { return socket_; }
  bool tell() const { return write(socket_, "!", 1) == 1; }
  static bool told(int socket) { return read(socket, std::array<char, 1>().data(), 1) == 1; }

  int wait() {
    int status = -1;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return status;
  }

 private:
  pid_t pid_ = 0;
  int socket_ = -1;
};

TEST(Gather, FindsEveryProfilerStoppedInAForkedChild) {
  Profiler running;
  Profiler paused;
  ASSERT_OK(running.start());
  ASSERT_OK(paused.start());
  ASSERT_OK(paused.pause());
  const BusyThread busy("busy");
  Child child([&](int) {
    return running.info().phase == Phase::kStopped && paused.info().phase == Phase::kStopped && !strobo_is_active();
  });
  EXPECT_EQ(child.wait(), 0);
  second_work();
  EXPECT_THAT(Saved(running).frames(), Contains("second_work"));
}

TEST(Gather, JoinsChildrenThatSaveAfterItHasReturned) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  const auto child_doing = [&](const char* name, Duration (*work)(Duration)) {
    return [&profiler, name, work](int socket) {
      if (!profiler.start()) return false;
      // More than a socket holds, so the child can finish only if the gather reads meanwhile.
      for (int count = 0; count < 100; ++count)
        mark("bulk", {.fields = {{"text", std::string(4000, 'x')}}}), spin(200us);
      mark(name, {.fields = {{"cpu", work(3 * kWork)}}});
      return Child::told(socket) && profiler.save_to_descriptor(socket);
    };
  };
  Child second(child_doing("second_work", second_work));
  Child third(child_doing("third_work", third_work));
  mark("first_work", {.fields = {{"cpu", first_work(3 * kWork)}}});

  const Saved saved;
  Completion completion;
  ASSERT_OK(profiler.gather(saved.path(), {second.socket(), third.socket()},
                            {.timeout = kDeadline, .done = [&](const Status& status) { completion.finish(status); }}));
  EXPECT_EQ(completion.thread(), 0U);
  ASSERT_TRUE(second.tell() && third.tell());
  ASSERT_OK(completion.wait());
  EXPECT_EQ(second.wait(), 0);
  EXPECT_EQ(third.wait(), 0);

  const Json report = saved.report({"--markers"});
  EXPECT_EQ(report.size("/processes"), 3U);
  for (const char* name : {"first_work", "second_work", "third_work"}) {
    const auto measured = static_cast<int64_t>(report.number(report.find("/markers", "name", name) + "/fields/cpu"));
    EXPECT_TRUE(is_about(report.number(report.find("/functions", "name", name) + "/total"), Duration(measured)))
        << name;
  }
}

TEST(Gather, GivesUpOnAStuckChildOrACutRecordingAndKeepsTheRest) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  Child healthy(
      [&](int socket) { return profiler.start() && second_work() > 0s && profiler.save_to_descriptor(socket); });
  Child cut([&](int socket) {
    std::string bytes;
    return profiler.start() && profiler.save_to_memory(bytes) && write(socket, bytes.data(), bytes.size() - 9) > 0;
  });
  const Child stuck(Child::told);
  first_work();
  ASSERT_EQ(healthy.wait(), 0);
  ASSERT_EQ(cut.wait(), 0);

  const Saved saved;
  Completion completion;
  const Time start = Clock::now();
  ASSERT_OK(profiler.gather(saved.path(), {stuck.socket(), cut.socket(), healthy.socket()},
                            {.timeout = 300ms, .done = [&](const Status& status) { completion.finish(status); }}));
  EXPECT_TRUE(fails_with(completion.wait(), STROBO_TIMEOUT));
  EXPECT_GE(completion.time() - start, 300ms);
  EXPECT_THAT(saved.frames(), IsSupersetOf({"first_work", "second_work"}));
  EXPECT_EQ(saved.info().number("/file/damaged_blocks"), 0);
}

}  // namespace
}  // namespace strobo::test
