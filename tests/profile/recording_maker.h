// Writes recordings by hand, with the writer that `strobo record` uses.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "format/sample.h"
#include "profile/recording.h"
#include "profile/recording_writer.h"

namespace strobo::test {

constexpr uint64_t kMs = 1'000'000;
constexpr uint64_t kStart = 1000 * kMs;

class RecordingMaker {
 public:
  template <typename Record>
  void add(const Record& record) {
    profile::append_record(records_, record);
  }

  void add_bytes(const std::vector<uint8_t>& bytes) { records_.insert(records_.end(), bytes.begin(), bytes.end()); }

  // Its `frames` and `shared` are filled in here.
  void add_sample(format::Sample sample, const std::vector<uint64_t>& frames);

  // Begins a chunk of this process.
  void switch_to(uint32_t process);

  // Returns the size of the file so far.
  size_t end_block();
  void start_segment();
  std::string bytes();

 private:
  profile::BlockEncoder blocks_;
  format::SampleEncoder samples_;
  uint32_t process_ = format::kNoProcess;
  std::vector<uint8_t> records_;
  std::vector<uint64_t> last_frames_;
  std::string file_ = profile::recording_header();
};

// A maker that has a session from kStart at 1 kHz, and is in process 1: "/bin/app", with its module at 0x1000 to 0x2000
// and its main thread, 1.
class AppMaker : public RecordingMaker {
 public:
  explicit AppMaker(format::Mode mode = format::Mode::kWall, format::Source source = format::Source::kPerf);

  // A running sample of a millisecond that ends so many after kStart.
  void run(uint64_t at_ms, const std::vector<uint64_t>& frames, uint32_t thread = 1);

  // Ends the session.
  std::string finish(uint64_t at_ms);
};

// The frames of a sample, root first, as "app+0x10;app+0x20".
std::string stack_text(const profile::Recording& recording, size_t sample);

// A named recording of 20 ms, small enough to work out by hand. `source` is the file of all its functions.
//   thread "app"     main:10 > work:20               3 ms running, to 3 ms
//                    main:10 > work:21 > mix:30      1 ms running, to 4 ms; mix is inlined
//                    main:11 > nap:40               10 ms blocked in futex, to 14 ms; then 2 ms runnable
//   thread "Worker"  run:50 > work:22 > work:20      2 ms running, to 18 ms
//   process "tool"   run:50                          1 ms running, to 19 ms
std::string demo_recording(std::string_view source = "/src/app.c", std::string_view mix_name = "mix",
                           std::string_view worker_name = "Worker");

}  // namespace strobo::test
