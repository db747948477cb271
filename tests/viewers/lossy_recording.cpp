// Writes a recording with losses that no real run has on demand: lossy_recording OUTPUT.
#include <fstream>

#include "profile/recording_maker.h"

int main(int argc, char** argv) {
  namespace test = strobo::test;
  if (argc != 2) return 2;
  test::AppMaker maker;
  maker.run(1, {0x1010, 0x1020});
  for (uint64_t ms = 2; ms <= 4; ++ms) {
    maker.add_sample({.thread = 1,
                      .time = test::kStart + ms * test::kMs,
                      .duration_ns = test::kMs,
                      .end = strobo::format::StackEnd::kNoUnwindInfo},
                     {0x1020});
  }
  maker.add(strobo::format::Health{.time = test::kStart + test::kMs, .dropped_buffer_full = 7});
  return (std::ofstream(argv[1], std::ios::binary) << maker.finish(4)).flush() ? 0 : 1;
}
