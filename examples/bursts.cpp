// Samples one thread in short bursts, as a browser does in the field, and gets the stacks as values. A real program
// would upload them: a build id and an offset are all that is needed to name a frame later.
#include <strobo/strobo.hpp>

#include <algorithm>
#include <atomic>
#include <cinttypes>
#include <cstdio>

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

namespace {

void print_commonest_stack(const strobo::Burst& burst) {
  const auto& sample = *std::ranges::max_element(burst.samples, {}, &strobo::Burst::Sample::count);
  std::printf("burst of %.0f ms; %u of its samples were in:\n",
              std::chrono::duration<double, std::milli>(burst.duration).count(), sample.count);
  for (const strobo::Burst::Frame& frame : sample.frames) {
    if (frame.module < 0) {
      std::printf("  0x%" PRIx64 "\n", frame.address);
      continue;
    }
    const strobo::Burst::Module& module = burst.modules[frame.module];
    std::printf("  %s+0x%" PRIx64 " %s\n", module.path.c_str(), frame.address - module.base, module.build_id.c_str());
  }
}

}  // namespace

int main() {
  std::atomic<bool> finished = false;
  const auto done = [&](const std::vector<strobo::Burst>& bursts) {  // On a thread of Strobo's.
    std::ranges::for_each(bursts, print_commonest_stack);
    finished = true;
  };
  strobo::Sampler sampler(strobo::thread_id(), {.initial_delay = 10ms,
                                                .bursts = 3,
                                                .burst_interval = 100ms,
                                                .samples_per_burst = 50,
                                                .sampling_interval = 1ms,
                                                .done = done});
  if (const strobo::Status status = sampler.start(); !status) {
    std::puts(status.message());
    return 1;
  }

  uint64_t steps = 0;
  for (uint64_t start = 1; !finished; ++start) {
    for (uint64_t value = start; value != 1; value = value % 2 == 0 ? value / 2 : 3 * value + 1) ++steps;
  }
  std::printf("%" PRIu64 " Collatz steps meanwhile\n", steps);
}
