#include "profile/recording_maker.h"

#include <algorithm>
#include <map>

#include "profile/functions.h"
#include "profile/name_records.h"

namespace strobo::test {

using namespace std::string_view_literals;

void RecordingMaker::add_sample(format::Sample sample, const std::vector<uint64_t>& frames) {
  sample.frames = frames;
  sample.shared = std::ranges::mismatch(frames, last_frames_).in1 - frames.begin();
  const size_t size = records_.size();
  records_.resize(size + samples_.max_encoded_size(sample));
  records_.resize(samples_.encode(records_.data() + size, sample) - records_.data());
  last_frames_ = frames;
}

void RecordingMaker::switch_to(uint32_t process) {
  blocks_.add_chunk(std::exchange(process_, process), records_);
  records_.clear();
  samples_.reset();
  last_frames_.clear();
}

size_t RecordingMaker::end_block() {
  switch_to(process_);
  return file_.append(blocks_.take_blocks()).size();
}

void RecordingMaker::start_segment() {
  end_block();
  blocks_.start_segment();
}

std::string RecordingMaker::bytes() {
  end_block();
  return file_;
}

AppMaker::AppMaker(format::Mode mode, format::Source source) {
  constexpr uint64_t kYear2100 = 4'102'444'800'000 * kMs;
  add(format::Session{kStart, kYear2100, kMs, mode, format::Source::kAuto, 4096, "linux-x86_64", "test",
                      "app\0a b\0"sv});
  switch_to(1);
  add(format::Process{kStart, 100, 99, "/bin/app", "app\0a b\0"sv});
  add(format::Thread{.key = 1, .tid = 100, .time = kStart, .is_main = true, .name = "app"});
  add(format::Module{1, kStart, 0x1000, 0x2000, 0x1000, "/bin/app", "app's id"});
  add(format::Health{.time = kStart, .source = source});
}

void AppMaker::run(uint64_t at_ms, const std::vector<uint64_t>& frames, uint32_t thread) {
  add_sample({.thread = thread, .time = kStart + at_ms * kMs, .duration_ns = kMs}, frames);
}

std::string AppMaker::finish(uint64_t at_ms) {
  switch_to(format::kNoProcess);
  add(format::SessionEnd{.time = kStart + at_ms * kMs, .outcome = format::SessionEnd::Outcome::kExited});
  return bytes();
}

std::string stack_text(const profile::Recording& recording, size_t sample) {
  const profile::Functions functions(recording);
  std::string text;
  for (uint32_t node = recording.samples.stack.at(sample); node != 0; node = recording.stacks.parent(node)) {
    text = std::string(functions[functions.at(recording.stacks.frame(node)).back().function].name) +
           (text.empty() ? "" : ";") + text;
  }
  return text;
}

std::string demo_recording(std::string_view source, std::string_view mix_name, std::string_view worker_name) {
  // Each address is 0x1000 and its line.
  const auto at = [](uint64_t line) { return 0x1000 + line; };
  AppMaker maker;
  maker.add(format::Thread{.key = 2, .tid = 101, .time = kStart, .name = worker_name});
  for (uint64_t ms = 1; ms <= 3; ++ms) maker.run(ms, {at(10), at(20)});
  maker.run(4, {at(10), at(30)});
  maker.add_sample({1, kStart + 14 * kMs, 10 * kMs, format::ThreadState::kBlocked, {}, "futex"}, {at(11), at(40)});
  maker.add_sample({1, kStart + 16 * kMs, 2 * kMs, format::ThreadState::kRunnable}, {at(11), at(40)});
  for (uint64_t ms = 17; ms <= 18; ++ms) maker.run(ms, {at(50), at(22), at(20)}, 2);
  maker.switch_to(2);
  maker.add(format::Process{kStart, 200, 100, "/bin/tool", "tool\0"sv});
  maker.add(format::Thread{.key = 1, .tid = 200, .time = kStart, .is_main = true, .name = "tool"});
  maker.add(format::Module{1, kStart, 0x7000, 0x8000, 0x7000, "/bin/app", "app's id"});
  maker.run(19, {0x7000 + 50});
  const std::string file = maker.finish(20);

  profile::Recording recording = profile::parse_recording(file);
  const std::map<uint64_t, std::string_view> functions = {
      {1, "main"}, {2, "work"}, {3, mix_name}, {4, "nap"}, {5, "run"}};
  const auto frame = [&](uint32_t line) {
    return profile::SourceFrame{recording.texts.intern(functions.at(line / 10)), recording.texts.intern(source), line};
  };
  for (profile::Location& location : recording.locations) {
    if (location.binary == profile::kNone) continue;
    location.origin = profile::Origin::kDebugInfo;
    if (location.address == 30) location.frames.push_back(frame(21));
    location.frames.push_back(frame(location.address));
  }
  recording.binaries.front().coverage = profile::Coverage::kLines;
  return file + profile::encode_names(recording);
}

}  // namespace strobo::test
