// A server's thread pool. Tags say whose time it is, and tasks how long requests waited for a worker.
//
//   ./thread_pool && strobo report server.strobo --group-by tenant
#include <strobo/strobo.hpp>

#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <optional>
#include <queue>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Request {
  std::string tenant;
  int limit = 0;
  strobo::Task task{};
};

class Queue {
 public:
  void push(Request request) {
    request.task = strobo::Task::post("request");
    const std::lock_guard lock(mutex_);
    requests_.push(std::move(request));
    STROBO_COUNTER("queue length", requests_.size());
    changed_.notify_one();
  }

  // Gives nothing once it is empty and the worker has been told to stop.
  std::optional<Request> pop(const std::stop_token& stop) {
    STROBO_STATE(STROBO_STATE_IDLE);
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [this] { return !requests_.empty(); })) return std::nullopt;
    Request request = std::move(requests_.front());
    requests_.pop();
    return request;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::queue<Request> requests_;
};

int count_primes(int limit) {
  int count = 0;
  for (int number = 2; number < limit; ++number) {
    int divisor = 2;
    while (divisor * divisor <= number && number % divisor != 0) ++divisor;
    count += divisor * divisor > number ? 1 : 0;
  }
  return count;
}

void serve(const std::stop_token& stop, Queue& queue, int index) {
  strobo::register_thread("worker " + std::to_string(index));
  while (const std::optional<Request> request = queue.pop(stop)) {
    strobo::Span span("request", request->task);
    const strobo::Tag tenant("tenant", request->tenant);
    const int primes = count_primes(request->limit);
    span.finish({.fields = {{"limit", request->limit}, {"primes", primes}}});
  }
}

}  // namespace

int main() {
  strobo::register_thread("listener");
  strobo::Profiler profiler;
  strobo::Status status = profiler.start();
  {
    Queue queue;
    std::vector<std::jthread> workers(3);
    for (int index = 0; std::jthread & worker : workers) worker = std::jthread(serve, std::ref(queue), index++);
    for (int count = 0; count < 30; ++count) {
      queue.push({"acme", 150'000});
      queue.push({"globex", 50'000});
    }
  }
  if (status) status = profiler.save("server.strobo");
  std::puts(status ? "saved server.strobo" : status.message());
  return status ? 0 : 1;
}
