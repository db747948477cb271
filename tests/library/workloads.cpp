#include "library/workloads.h"

#include <stdexcept>

#include "support/wait.h"

namespace strobo::test {
namespace {

void register_as(const std::string& name) {
  if (const Status status = register_thread(name); !status) throw std::runtime_error(status.message());
}

}  // namespace

FRAME Duration first_work(Duration cpu_time) { return spin(cpu_time); }
FRAME Duration second_work(Duration cpu_time) { return spin(cpu_time); }
FRAME Duration third_work(Duration cpu_time) { return spin(cpu_time); }

void on_thread(const std::string& name, const std::function<void()>& work) {
  std::thread([&] {
    register_as(name);
    work();
  }).join();
}

BusyThread::BusyThread(const std::string& name, const std::function<void()>& step)
    : thread_([this, name, step] {
        if (!name.empty()) register_as(name);
        id_ = thread_id();
        while (!ending_) step();
      }) {
  while (id_ == 0) std::this_thread::yield();
}

BusyThread::~BusyThread() {
  ending_ = true;
  thread_.join();
}

ParkedThread::ParkedThread(const std::string& name, const std::function<void(const Park&)>& body) {
  thread_ = std::thread([this, name, body] {
    register_as(name);
    body([this] {
      id_ = thread_id();
      gate_.wait(interruptions_);
    });
  });
  if (!wait_until([this] { return id_ != 0 && gate_.holds(id_); })) throw std::runtime_error(name + " never parked");
}

ParkedThread::~ParkedThread() {
  gate_.open();
  thread_.join();
}

}  // namespace strobo::test
