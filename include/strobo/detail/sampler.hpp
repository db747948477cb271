// Scheduled sampling. Include <strobo/strobo.hpp>, not this file.
#pragma once

#include <strobo/strobo.h>
#include <strobo/detail/basics.hpp>

#include <chrono>
#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace strobo {

struct Burst {
  struct Module {
    uint64_t base = 0;
    std::string build_id;
    std::string path;
    auto operator<=>(const Module&) const = default;
  };
  struct Frame {
    uint64_t address = 0;
    int32_t module = -1;
    auto operator<=>(const Frame&) const = default;
  };
  struct Sample {
    std::vector<Frame> frames;  // Innermost first.
    uint32_t count = 1;
    bool whole = false;
    auto operator<=>(const Sample&) const = default;
  };

  uint64_t thread_id = 0;
  std::vector<Module> modules;
  std::vector<Sample> samples;
  Duration duration{};
  Duration period{};
};

namespace detail {

inline std::vector<Burst> copy_bursts(const strobo_burst* raw) {
  std::vector<Burst> bursts;
  for (; raw != nullptr; raw = raw->next) {
    bursts.push_back({raw->thread_id, {}, {}, Duration(raw->duration_ns), Duration(raw->period_ns)});
    for (const strobo_module& module : std::span(raw->modules, raw->module_count)) {
      bursts.back().modules.push_back({module.base, module.build_id, module.path});
    }
    for (const strobo_sample& sample : std::span(raw->samples, raw->sample_count)) {
      bursts.back().samples.push_back({{}, sample.count, sample.whole != 0});
      for (const strobo_frame& frame : std::span(sample.frames, sample.frame_count)) {
        bursts.back().samples.back().frames.push_back({frame.address, frame.module});
      }
    }
  }
  return bursts;
}

}  // namespace detail

inline std::vector<Burst> take_pending_bursts() {
  const std::unique_ptr<const strobo_burst, detail::Release<strobo_bursts_free>> raw(strobo_bursts_take());
  return detail::copy_bursts(raw.get());
}

struct SamplerOptions {
  Duration initial_delay{};
  uint32_t bursts = 1;
  Duration burst_interval = std::chrono::seconds(10);
  uint32_t samples_per_burst = 300;
  Duration sampling_interval = std::chrono::milliseconds(100);
  bool keep_order = false;
  std::function<void(std::vector<Burst>)> done{};  // Without it, bursts go to take_pending_bursts.
};

class Sampler {
 public:
  explicit Sampler(uint64_t thread, SamplerOptions options = {})
      : done_(std::make_shared<Done>(std::move(options.done))) {
    const strobo_sampler_options raw = {sizeof raw,
                                        options.initial_delay.count(),
                                        options.bursts,
                                        options.burst_interval.count(),
                                        options.samples_per_burst,
                                        options.sampling_interval.count(),
                                        options.keep_order ? 1 : 0,
                                        *done_ ? finish : nullptr,
                                        this};
    strobo_sampler* sampler = nullptr;
    status_ = Status::of(strobo_sampler_create, thread, &raw, &sampler);
    handle_.reset(sampler);
  }
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler() = default;

  const Status& status() const { return status_; }
  Status start() { return status_ ? Status::of(strobo_sampler_start, handle_.get()) : status_; }
  void stop() { strobo_sampler_stop(handle_.get()); }

 private:
  using Done = decltype(SamplerOptions::done);

  static void finish(void* self, const strobo_burst* bursts) {
    const std::shared_ptr<Done> done = static_cast<Sampler*>(self)->done_;  // It may destroy the sampler.
    (*done)(detail::copy_bursts(bursts));
  }

  std::shared_ptr<Done> done_;
  Status status_;
  std::unique_ptr<strobo_sampler, detail::Release<strobo_sampler_destroy>> handle_;  // Last, so that it goes first.
};

}  // namespace strobo
