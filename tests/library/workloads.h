// Work and threads for the library to profile.
#pragma once

#include <strobo/strobo.hpp>

#include <array>
#include <atomic>
#include <functional>
#include <string>
#include <thread>

// A function that keeps its plain name and its own frame. The build turns tail calls off.
#define FRAME extern "C" [[gnu::noipa]]

namespace strobo::test {

// CPU time that is sure to hold samples, even where only the kernel's tick gives them.
constexpr Duration kWork = std::chrono::milliseconds(40);

Duration thread_cpu_time();

// Computes for at least so much CPU time, however busy the machine is, and returns how much it was.
FRAME Duration spin(Duration cpu_time);

FRAME Duration first_work(Duration cpu_time = kWork);
FRAME Duration second_work(Duration cpu_time = kWork);
FRAME Duration third_work(Duration cpu_time = kWork);

// Runs `work` to its end on a new thread, registered under this name.
void on_thread(const std::string& name, const std::function<void()>& work);

void block_signal(int number, bool blocked = true);

// A thread that repeats `step` until it is destroyed. With an empty name it is not registered.
class BusyThread {
 public:
  explicit BusyThread(const std::string& name, const std::function<void()>& step = [] { first_work(kWork / 40); });
  BusyThread(const BusyThread&) = delete;
  BusyThread& operator=(const BusyThread&) = delete;
  ~BusyThread();

  uint64_t id() const { return id_; }

 private:
  std::atomic<uint64_t> id_ = 0;
  std::atomic<bool> ending_ = false;
  std::thread thread_;
};

// A registered thread that waits in poll, inside `parked_here`, from construction to destruction.
class ParkedThread {
 public:
  using Park = std::function<void()>;

  // `body` must call its argument once.
  explicit ParkedThread(
      const std::string& name, const std::function<void(const Park&)>& body = [](const Park& park) { park(); });
  ParkedThread(const ParkedThread&) = delete;
  ParkedThread& operator=(const ParkedThread&) = delete;
  ~ParkedThread();

  uint64_t id() const { return id_; }
  int interruptions() const { return interruptions_; }

 private:
  std::array<int, 2> pipe_{};
  std::atomic<uint64_t> id_ = 0;
  std::atomic<int> interruptions_ = 0;
  std::thread thread_;
};

}  // namespace strobo::test
