// Profilers in forked children, and one recording from them all.
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "library/checks.h"
#include "library/completion.h"
#include "library/workloads.h"

namespace strobo::test {
namespace {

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
