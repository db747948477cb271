#include "library/workloads.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "support/files.h"
#include "support/wait.h"

namespace strobo::test {
namespace {

void register_as(const std::string& name) {
  if (const Status status = register_thread(name); !status) throw std::runtime_error(status.message());
}

bool is_in_poll(uint64_t thread) {
  return read_file("/proc/self/task/" + std::to_string(thread) + "/syscall")
      .starts_with(std::to_string(SYS_poll) + " ");
}

}  // namespace

Duration thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

FRAME Duration spin(Duration cpu_time) {
  const Duration start = thread_cpu_time();
  for (;;) {
    for (int step = 0; step < 100'000; ++step) asm volatile("");
    if (const Duration spent = thread_cpu_time() - start; spent >= cpu_time) return spent;
  }
}

FRAME Duration first_work(Duration cpu_time) { return spin(cpu_time); }
FRAME Duration second_work(Duration cpu_time) { return spin(cpu_time); }
FRAME Duration third_work(Duration cpu_time) { return spin(cpu_time); }

FRAME void parked_here(int descriptor, std::atomic<int>& interruptions) {
  pollfd watched{descriptor, POLLIN, 0};
  while (poll(&watched, 1, -1) < 0) ++interruptions;
}

void on_thread(const std::string& name, const std::function<void()>& work) {
  std::thread([&] {
    register_as(name);
    work();
  }).join();
}

void block_signal(int number, bool blocked) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, nullptr);
}

BusyThread::BusyThread(const std::string& name, const std::function<void()>& step)
    : thread_([this, name, step] {
        if (!name.empty()) register_as(name);
        id_ = gettid();
        id_.notify_all();
        while (!ending_) step();
      }) {
  id_.wait(0);
}

BusyThread::~BusyThread() {
  ending_ = true;
  thread_.join();
}

ParkedThread::ParkedThread(const std::string& name, const std::function<void(const Park&)>& body) {
  if (pipe2(pipe_.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
  thread_ = std::thread([this, name, body] {
    register_as(name);
    body([this] {
      id_ = gettid();
      parked_here(pipe_[0], interruptions_);
    });
  });
  if (!wait_until([this] { return id_ != 0 && is_in_poll(id_); })) throw std::runtime_error(name + " never parked");
}

ParkedThread::~ParkedThread() {
  close(pipe_[1]);
  thread_.join();
  close(pipe_[0]);
}

}  // namespace strobo::test
