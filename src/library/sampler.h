// Samples one thread in bursts, on a schedule.
#pragma once

#include <strobo/strobo.h>

#include <atomic>
#include <optional>

#include "library/crew.h"
#include "library/process.h"
#include "recorder/probe.h"

struct strobo_sampler {};

namespace strobo::library {

// The public functions are those of strobo.h.
class Sampler : public strobo_sampler {
 public:
  using Handle = strobo_sampler;

  static strobo_status create(uint64_t thread_id, const strobo_sampler_options* options, strobo_sampler** sampler,
                              strobo_error* error);
  Sampler(platform::ThreadId thread, const strobo_sampler_options& options) : thread_(thread), options_(options) {}
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  strobo_status start(Error error);
  void stop();

 private:
  struct Delivery;
  class Run;

  void catch_up_with_fork();
  strobo_status launch(Error error);
  void work(Crew& crew, bool has_descriptors);

  const platform::ThreadId thread_;
  const strobo_sampler_options options_;
  ForkWatch forks_;

  platform::Mutex control_;    // For starting and destroying.
  bool is_destroyed_ = false;  // A callback may still try to start it again.
  Crews crews_;

  // Set before the worker starts, and then its own.
  size_t seat_ = 0;
  int64_t started_at_ = 0;
  std::optional<recorder::Probe> probe_;
  Delivery* delivery_ = nullptr;

  // Set by stop(), or by the worker at the schedule's end. It orders nothing: a new start awaits the worker.
  std::atomic<bool> is_over_{true};
  platform::Doorbell doorbell_;
};

}  // namespace strobo::library
