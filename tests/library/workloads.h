// Work and threads for the library to profile.
#pragma once

#include <strobo/strobo.hpp>

#include <atomic>
#include <functional>
#include <string>
#include <thread>

#include "library/system.h"

namespace strobo::test {

// Each is a spin.
FRAME Duration first_work(Duration cpu_time = kWork);
FRAME Duration second_work(Duration cpu_time = kWork);
FRAME Duration third_work(Duration cpu_time = kWork);

// Runs `work` to its end on a new thread, registered under this name.
void on_thread(const std::string& name, const std::function<void()>& work);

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

// A registered thread that waits inside `parked_here`, from construction to destruction.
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
  Gate gate_;
  std::atomic<uint64_t> id_ = 0;
  std::atomic<int> interruptions_ = 0;
  std::thread thread_;
};

}  // namespace strobo::test
