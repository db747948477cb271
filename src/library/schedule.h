// When a sampler takes its samples.
#pragma once

#include <strobo/strobo.h>

#include <algorithm>
#include <cstdint>

namespace strobo::library {

// A Driver has:
//   int64_t now();
//   bool sleep_until(int64_t time);   false to give up, as is the next
//   bool take_sample();
//   void finish_burst(int64_t duration);
//
// Each wait ends at a time that was fixed beforehand, so the time that sampling takes does not add up. Whatever is late
// is taken at once, and the schedule goes on from there: catching up would crowd samples together.
template <typename Driver>
void run_schedule(const strobo_sampler_options& options, int64_t start, Driver& driver) {
  int64_t burst_due = start + options.initial_delay_ns;
  for (uint32_t burst = 0; burst < options.bursts; ++burst) {
    int64_t sample_due = burst_due;
    int64_t began = 0;
    for (uint32_t sample = 0; sample < options.samples_per_burst; ++sample) {
      if (!driver.sleep_until(sample_due)) return;
      if (sample == 0) sample_due = began = driver.now();
      if (!driver.take_sample()) return;
      sample_due = std::max(sample_due + options.sampling_interval_ns, driver.now());
    }
    driver.finish_burst(driver.now() - began);
    burst_due = std::max(burst_due + options.burst_interval_ns, driver.now());
  }
}

}  // namespace strobo::library
