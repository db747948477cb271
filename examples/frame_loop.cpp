// A flight recorder in a game's loop: the first slow frame saves the seconds that led up to it.
//
//   ./frame_loop && strobo report slow-frame.strobo --frames
#include <strobo/strobo.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <thread>
#include <vector>

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

namespace {

constexpr auto kFrameTime = 16ms;

void move_particles(std::vector<double>& particles) {
  STROBO_LABEL("physics");
  for (double& position : particles) position += std::sin(position);
}

void load_level(std::vector<double>& particles) {
  STROBO_LABEL("load level", "assets", "castle");
  std::vector<double> terrain(2'000'000);
  for (size_t index = 0; index < terrain.size(); ++index) terrain[index] = std::cos(static_cast<double>(index));
  std::ranges::sort(terrain);
  particles.assign(terrain.end() - 20'000, terrain.end());
}

void report_save(void* /*context*/, strobo_status status, const char* message) {
  std::puts(status == STROBO_OK ? "saved slow-frame.strobo" : message);
}

}  // namespace

int main() {
  strobo::Profiler profiler({.threads = {"main"}, .ring_bytes = 4 << 20, .save_gap = 1min});
  if (const strobo::Status status = profiler.start(); !status) std::printf("not profiling: %s\n", status.message());

  std::vector<double> particles(10'000, 1.0);
  for (uint64_t number = 0; number < 50; ++number) {
    const strobo::Time start = strobo::Clock::now();
    {
      STROBO_FRAME(number);
      if (number == 30) load_level(particles);
      move_particles(particles);
      STROBO_COUNTER("particles", particles.size());
    }
    // This only asks: another thread writes the file. Within `save_gap` of the last, it is refused.
    if (strobo::Clock::now() - start > 2 * kFrameTime) {
      profiler.request_save("slow-frame.strobo", {.before = 5s, .after = 100ms, .done = report_save});
    }
    std::this_thread::sleep_for(start + kFrameTime - strobo::Clock::now());
  }
}
