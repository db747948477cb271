#include "library/sampler.h"

#include <algorithm>

#include "library/bursts.h"
#include "library/options.h"
#include "library/schedule.h"
#include "recorder/instance.h"

namespace strobo::library {
namespace {

strobo_status check(const strobo_sampler_options& options, Error error) {
  constexpr uint32_t kMostSamples = 1'000'000;
  if (const strobo_status status = error.check_size(&options, "strobo_sampler_options")) return status;
  if (options.bursts == 0) return error.invalid("There must be at least one burst.");
  if (options.samples_per_burst == 0 || options.samples_per_burst > kMostSamples) {
    return error.invalid("A burst has from 1 to 1,000,000 samples.");
  }
  if (options.sampling_interval_ns < recorder::Settings::kShortestInterval ||
      options.sampling_interval_ns > kLongestWait) {
    return error.invalid("The sampling interval must be from 100 us to a year.");
  }
  if (options.initial_delay_ns < 0 || options.initial_delay_ns > kLongestWait) {
    return error.invalid("The initial delay must be from 0 to a year.");
  }
  if (options.burst_interval_ns < 0 || options.burst_interval_ns > kLongestWait) {
    return error.invalid("The burst interval must be from 0 to a year.");
  }
  return STROBO_OK;
}

strobo_status check_thread(uint64_t id, Error error) {
  const bool exists =
      id != 0 && id < platform::kThreadIdLimit && platform::cpu_time(static_cast<platform::ThreadId>(id));
  return exists ? STROBO_OK : error.invalid("This process has no thread with the id ", id, ".");
}

}  // namespace

// It is allocated at the start, so that the callback is sure to come.
struct Sampler::Delivery : Callback {
  explicit Delivery(const strobo_sampler_options& options) : done(options.done), context(options.context) {
    run = [](Callback* self) {
      auto* delivery = static_cast<Delivery*>(self);
      const strobo_burst* all = delivery->bursts.release();
      delivery->done(delivery->context, all);
      free_bursts(all);
      unmake(delivery);
    };
  }

  decltype(strobo_sampler_options::done) done;
  void* context;
  BurstList bursts;
};

// The Driver of schedule.h.
class Sampler::Run {
 public:
  explicit Run(Sampler& sampler) : sampler_(sampler), builder_(*recorder::core, sampler.options_.keep_order != 0) {}

  static int64_t now() { return platform::now(); }

  // It must not outlast the thread by long: that may have been the program's last.
  bool sleep_until(int64_t time) {
    constexpr int64_t kLongestSleep = 100 * platform::kMillisecond;
    const auto is_over = [&] { return sampler_.is_over_.load(); };
    while (!sampler_.doorbell_.wait_until(is_over, std::min(time, now() + kLongestSleep))) {
      if (now() >= time) return true;
      if (!sampler_.probe_->thread_lives()) break;
    }
    return false;
  }

  bool take_sample() {
    const std::optional<recorder::Probe::Stack> stack = sampler_.probe_->take(sampler_.is_over_);
    return stack && builder_.add(*stack);
  }

  void finish_burst(int64_t duration) {
    strobo_burst* burst = builder_.finish(sampler_.thread_, duration, sampler_.options_.sampling_interval_ns);
    if (burst != nullptr) sampler_.delivery_->bursts.add(*burst);
  }

 private:
  Sampler& sampler_;
  BurstBuilder builder_;
};

strobo_status Sampler::create(uint64_t thread_id, const strobo_sampler_options* options, strobo_sampler** result,
                              strobo_error* raw_error) {
  static constexpr strobo_sampler_options kDefaults = STROBO_SAMPLER_DEFAULTS;
  const platform::Uncancelled uncancelled;
  const Error error(raw_error);
  if (result == nullptr) return error.invalid("The place for the sampler is NULL.");
  *result = nullptr;
  if (options == nullptr) options = &kDefaults;
  if (const strobo_status status = check(*options, error)) return status;
  if (const strobo_status status = check_thread(thread_id, error)) return status;
  if (const strobo_status status = start_library(error)) return status;
  *result = make<Sampler>(static_cast<platform::ThreadId>(thread_id), *options);
  return *result != nullptr ? STROBO_OK : error.no_memory();
}

Sampler::~Sampler() {
  catch_up_with_fork();
  {
    const platform::Undisturbed undisturbed;
    const platform::Lock lock(control_);
    is_destroyed_ = true;
    stop();
    crews_.await_worker();
  }
  crews_.await_callbacks();
}

void Sampler::catch_up_with_fork() {
  notice_fork();
  forks_.catch_up([&] {
    control_.reset();
    crews_.forget();
    is_over_.store(true);
  });
}

strobo_status Sampler::start(Error error) {
  catch_up_with_fork();
  const platform::Undisturbed undisturbed;
  const platform::Lock lock(control_);
  if (is_destroyed_) return error.fail(STROBO_WRONG_STATE, "The sampler is being destroyed.");
  if (!is_over_.load()) return error.fail(STROBO_WRONG_STATE, "The sampler has already started.");
  crews_.await_worker();
  if (const strobo_status status = take_seat(error, format::Mode::kWall, seat_)) return status;
  const strobo_status status = launch(error);
  if (status == STROBO_OK) return status;
  is_over_.store(true);
  unmake(delivery_);
  probe_->close();
  leave_seat(seat_);
  return status;
}

strobo_status Sampler::launch(Error error) {
  probe_.emplace(*recorder::core, seat_, thread_);
  delivery_ = make<Delivery>(options_);
  if (delivery_ == nullptr) return error.no_memory();
  if (!probe_->prepare()) {
    if (const strobo_status status = check_thread(thread_, error)) return status;
    return error.fail(STROBO_SYSTEM, "The system refused a timer for the thread, or memory.");
  }
  started_at_ = platform::now();
  is_over_.store(false);
  const auto work = [](void* self, Crew& crew, bool apart) { static_cast<Sampler*>(self)->work(crew, apart); };
  return crews_.start("strobo:sampler", work, this) ? STROBO_OK : error.no_thread();
}

void Sampler::stop() {
  is_over_.store(true);
  doorbell_.ring();
}

void Sampler::work(Crew& crew, bool has_descriptors) {
  probe_->open(has_descriptors);
  Run run(*this);
  run_schedule(options_, started_at_, run);
  probe_->close();
  leave_seat(seat_);
  is_over_.store(true);
  if (options_.done != nullptr) return crew.call_back(*delivery_);
  add_pending_bursts(delivery_->bursts);
  unmake(delivery_);
}

}  // namespace strobo::library
