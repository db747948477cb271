// Writes recordings by hand, with the writer that `strobo record` uses.
#pragma once

#include <cstdint>
#include <map>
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

// Records one after another, as a sample's scopes or a marker's data hold them.
template <typename... Records>
std::string encoded(const Records&... records) {
  std::vector<uint8_t> bytes;
  (profile::append_record(bytes, records), ...);
  return {bytes.begin(), bytes.end()};
}

// A sample stored against nothing, as a marker's stack or a chunk's first sample is.
std::string encoded_sample(format::Sample sample, const std::vector<uint64_t>& frames, std::string_view scopes = {});

// A block as the library writes it in a ring file: raw, with one chunk, and a segment of its own.
std::string raw_block(uint32_t process, std::string_view records);
std::string gap_block(std::string_view stale);

class RecordingMaker {
 public:
  RecordingMaker();

  template <typename Record>
  void add(const Record& record) {
    profile::append_record(records_, record);
  }

  void add_bytes(const std::vector<uint8_t>& bytes) { records_.insert(records_.end(), bytes.begin(), bytes.end()); }

  // Its `frames`, `shared` and `scopes` are filled in here.
  void add_sample(format::Sample sample, const std::vector<uint64_t>& frames, std::string_view scopes = {});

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
  void run(uint64_t at_ms, const std::vector<uint64_t>& frames, uint32_t thread = 1, std::string_view scopes = {});

  // Makes the session one of the library's.
  void by_library(std::string_view features, format::Mode mode = format::Mode::kWall);

  // Ends the session.
  std::string finish(uint64_t at_ms);
};

struct Inlined {
  std::string_view name;
  uint32_t line = 0;
};

// The file with names: for each address in a binary's file, the real function and those inlined into it.
std::string with_names(const std::string& file, const std::map<uint64_t, std::vector<Inlined>>& names,
                       std::string_view source = "/src/app.c");

// The functions of a sample, root first, as "app+0x10;app+0x20".
std::string stack_text(const profile::Recording& recording, size_t sample);

// A named recording of 20 ms, small enough to work out by hand. `source` is the file of all its functions.
//   thread "app"     main:10 > work:20               3 ms running, to 3 ms
//                    main:10 > work:21 > mix:30      1 ms running, to 4 ms; mix is inlined
//                    main:11 > nap:40               10 ms blocked in futex, to 14 ms; then 2 ms runnable
//   thread "Worker"  run:50 > work:22 > work:20      2 ms running, to 18 ms
//   process "tool"   run:50                          1 ms running, to 19 ms
std::string demo_recording(std::string_view source = "/src/app.c", std::string_view mix_name = "mix",
                           std::string_view worker_name = "Worker");

// A named recording by the library, of 446 ms. `text` is the value of a tag, a label's text and a field.
//   thread "app"     100 frames, each of  main > update > work   3 ms, tenant=a, in the state "script"
//                                         main > draw            1 ms, tenant=`text`, under the label "paint: `text`"
//                    Frames 40 and 70 add main > update > hitch > work, 20 ms, and 70 then blocks 6 ms in hitch.
//                    The delay of its event loop is the time since the frame began.
//   thread "Worker"  3 runs of the task "job", 2 ms each, which "app" posted 1, 2 and 9 ms before. It has no samples.
//   track "GPU"      2 spans "pass", of 5 and 7 ms, that overlap by 1 ms
//   counter "queue"  3, 9.5, -2, 4 at 10, 20, 30, 40 ms
//   marker "saved"   at 50 ms, in the category "io", with a field of each type and the stack main > saving > draw
std::string annotated_recording(std::string_view text = "b");

}  // namespace strobo::test
