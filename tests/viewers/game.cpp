// Records itself using every kind of annotation: game OUTPUT [NAME]. NAME is given to a thread, a label, a marker, a
// tag's value, a counter and a track.
#include <strobo/strobo.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <map>
#include <semaphore>
#include <thread>
#include <vector>

namespace engine {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

constexpr uint64_t kFrames = 60;
constexpr uint64_t kSlowFrame = 37;

volatile double sink;

[[gnu::always_inline]] inline double blend(double value) {
  for (int i = 0; i < 2000; ++i) value = value * 0.999 + 0.5;
  return value;
}

// By the thread's CPU clock, so that each function gets samples however busy the machine is.
[[gnu::always_inline]] inline void work_for(strobo::Duration length) {
  const auto used = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  for (const auto end = used() + length; used() < end;) {
    for (int i = 0; i < 10; ++i) sink = blend(sink);
    for (int i = 0; i < 2000; ++i) sink = std::sin(sink);
  }
}

template <typename Scene>
[[gnu::noinline]] void cull(const Scene& scene) {
  work_for(1500us + scene.size() * 1us);
}

// NOLINTNEXTLINE(misc-no-recursion)
[[gnu::noinline]] void solve(int depth) {
  work_for(700us);
  if (depth != 0) solve(depth - 1);
}

[[gnu::noinline]] void run_scripts() { work_for(2ms); }
[[gnu::noinline]] void decode_texture() { work_for(3ms); }
[[gnu::noinline]] void load_level() { work_for(70ms); }

[[gnu::noinline]] void update(uint64_t frame, const std::string& name) {
  STROBO_SPAN("update");
  {
    STROBO_SPAN("physics");
    STROBO_LABEL("physics", "simulation");
    solve(3);
  }
  if (frame == kSlowFrame) {
    load_level();
    strobo::mark(name, {.category = "assets",
                        .fields = {{"level", std::string_view(name)}, {"size", strobo::Bytes{3 << 20}}, {"tiles", 42}},
                        .with_stack = true});
  }
  STROBO_STATE(STROBO_STATE_SCRIPT);
  const strobo::Label label(name, "script");
  run_scripts();
}

[[gnu::noinline]] void render(strobo::Track& gpu) {
  STROBO_SPAN("render");
  const uint64_t start = strobo::Clock::now().time_since_epoch().count();
  cull(std::map<std::string, std::vector<std::pair<int, std::string>>>());
  gpu.span("shadows", start, start + 500'000);
  gpu.span("lighting", start + 600'000, start + 1'400'000);
}

}  // namespace engine

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const auto name = [&](const char* usual) { return std::string(argc > 2 ? argv[2] : usual); };
  strobo::register_thread("game");
  strobo::Profiler profiler;
  if (const strobo::Status status = profiler.start(); !status) return std::puts(status.message()), 1;
  strobo::Track gpu(name("GPU"), 1e9);
  const strobo::Time now = strobo::Clock::now();
  gpu.calibrate(now.time_since_epoch().count(), now);

  std::vector<strobo::Task> tasks(engine::kFrames / 3);
  std::counting_semaphore<> posted(0);
  std::thread loader([&] {
    strobo::register_thread(name("loader"));
    for (const strobo::Task& task : tasks) {
      posted.acquire();
      const strobo::Span span("decode", task);
      engine::decode_texture();
    }
  });
  for (uint64_t frame = 0; frame < engine::kFrames; ++frame) {
    {
      const strobo::Event event;
      STROBO_FRAME(frame);
      const std::string scene = frame < 20 ? "menu" : name("castle");
      const strobo::Tag tag("scene", scene);
      if (frame % 3 == 0) {
        tasks[frame / 3] = strobo::Task::post("decode");
        posted.release();
      }
      engine::update(frame, name("quests"));
      engine::render(gpu);
      strobo::counter(name("entities"), static_cast<double>(100 + frame * frame % 170));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(8));
  }
  loader.join();
  const strobo::Status status = profiler.save(argv[1]);
  if (!status) std::puts(status.message());
  return status ? 0 : 1;
}
