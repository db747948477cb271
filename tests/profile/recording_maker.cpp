#include "profile/recording_maker.h"

#include <algorithm>
#include <bit>

#include "profile/call_tree.h"
#include "profile/name_records.h"

namespace strobo::test {

using namespace std::string_view_literals;

std::string encoded_sample(format::Sample sample, const std::vector<uint64_t>& frames, std::string_view scopes) {
  sample.frames = frames;
  sample.scopes = format::bytes_of(scopes);
  format::SampleEncoder encoder;
  std::vector<uint8_t> bytes(encoder.max_encoded_size(sample));
  return {bytes.data(), encoder.encode(bytes.data(), sample)};
}

std::string raw_block(uint32_t process, std::string_view records) {
  std::vector<uint8_t> chunk(2 * format::kMaxVarintSize + records.size());
  chunk.resize(format::put_string(format::put_varint(chunk.data(), process), records) - chunk.data());
  std::string block;
  profile::append_block(block, {.starts_segment = true, .raw_size = static_cast<uint32_t>(chunk.size())},
                        format::text_of(chunk));
  return block;
}

std::string gap_block(std::string_view stale) {
  const format::BlockHeader header{.codec = format::Codec::kGap, .stored_size = static_cast<uint32_t>(stale.size())};
  return std::string(format::text_of(format::encode_block_header(header))).append(stale);
}

// The encoder looks back into its chunk, which therefore must never move.
RecordingMaker::RecordingMaker() { records_.reserve(format::kMaxBlockSize); }

void RecordingMaker::add_sample(format::Sample sample, const std::vector<uint64_t>& frames, std::string_view scopes) {
  sample.frames = frames;
  sample.scopes = format::bytes_of(scopes);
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

void AppMaker::run(uint64_t at_ms, const std::vector<uint64_t>& frames, uint32_t thread, std::string_view scopes) {
  add_sample({.thread = thread, .time = kStart + at_ms * kMs, .duration_ns = kMs}, frames, scopes);
}

void AppMaker::by_library(std::string_view features, format::Mode mode) {
  add(format::Session{.time = kStart, .interval_ns = kMs, .mode = mode, .by_library = true, .features = features});
}

std::string AppMaker::finish(uint64_t at_ms) {
  switch_to(format::kNoProcess);
  add(format::SessionEnd{.time = kStart + at_ms * kMs, .outcome = format::SessionEnd::Outcome::kExited});
  return bytes();
}

std::string with_names(const std::string& file, const std::map<uint64_t, std::vector<Inlined>>& names,
                       std::string_view source) {
  profile::Recording recording = profile::parse_recording(file);
  for (profile::Location& location : recording.locations) {
    if (location.binary == profile::kNone || !names.contains(location.address)) continue;
    location.origin = profile::Origin::kDebugInfo;
    for (const auto& [name, line] : names.at(location.address)) {
      location.frames.push_back({recording.texts.intern(name), recording.texts.intern(source), line});
    }
  }
  recording.binaries.front().coverage = profile::Coverage::kLines;
  return file + profile::encode_names(recording);
}

std::string stack_text(const profile::Recording& recording, size_t sample) {
  const profile::Profile profile(recording, profile::Metric::kWall);
  std::string text;
  for (const std::string_view name : stack_names(profile, recording.samples.stack.at(sample))) {
    text.append(text.empty() ? "" : ";").append(name);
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
  return with_names(maker.finish(20),
                    {{10, {{"main", 10}}},
                     {11, {{"main", 11}}},
                     {20, {{"work", 20}}},
                     {22, {{"work", 22}}},
                     {30, {{"work", 21}, {mix_name, 30}}},
                     {40, {{"nap", 40}}},
                     {50, {{"run", 50}}}},
                    source);
}

namespace {

using format::FieldType;
using format::MarkerRole;

enum Code : uint64_t { kMain = 0x1001, kUpdate, kWork, kDraw, kHitch };

void add_frames(AppMaker& maker, std::string_view text) {
  uint64_t now = kStart;
  for (uint64_t number = 1; number <= 100; ++number) {
    const uint64_t start = now;
    const format::OpenSpan frame{MarkerRole::kFrame, start, number};
    const auto spend = [&](uint64_t ms, const std::vector<uint64_t>& frames, format::ThreadState state = {}) {
      const bool draws = frames.back() == kDraw;
      now += ms * kMs;
      maker.add_sample({.thread = 1,
                        .time = now,
                        .duration_ns = ms * kMs,
                        .state = state,
                        .program_state = draws ? "" : "script",
                        .delay_ns = now - start},
                       frames,
                       draws
                           ? encoded(frame, format::Tag{"tenant", text}, format::Label{1, 0, "paint", "graphics", text})
                           : encoded(frame, format::Tag{"tenant", "a"}));
    };
    for (int i = 0; i < 3; ++i) spend(1, {kMain, kUpdate, kWork});
    for (int i = 0; i < 20 && (number == 40 || number == 70); ++i) spend(1, {kMain, kUpdate, kHitch, kWork});
    if (number == 70) spend(6, {kMain, kUpdate, kHitch}, format::ThreadState::kBlocked);
    spend(1, {kMain, kDraw});
    maker.add(
        format::Marker{.time = now, .thread = 1, .role = MarkerRole::kFrame, .duration_ns = now - start, .id = number});
  }
}

}  // namespace

std::string annotated_recording(std::string_view text) {
  const auto at = [](uint64_t ms) { return kStart + ms * kMs; };
  AppMaker maker;
  maker.by_library("stacks,tasks,tracks");
  maker.add(format::Thread{.key = 2, .tid = 101, .time = kStart, .discovered = true, .name = "Worker"});
  add_frames(maker, text);
  for (const uint64_t wait : {1, 2, 9}) {
    const uint64_t posted = 10 * wait;
    maker.add(
        format::Marker{.time = at(posted), .thread = 1, .role = MarkerRole::kTaskPost, .name = "job", .id = wait});
    maker.add(format::Marker{.time = at(posted + wait + 2),
                             .thread = 2,
                             .role = MarkerRole::kTaskRun,
                             .duration_ns = 2 * kMs,
                             .name = "job",
                             .id = wait,
                             .posted_at = at(posted),
                             .posted_by = 1});
  }
  for (const auto& [end, ms] : {std::pair(105, 5), std::pair(111, 7)}) {
    maker.add(format::Marker{
        .time = at(end), .role = MarkerRole::kSpan, .duration_ns = ms * kMs, .name = "pass", .track = "GPU"});
  }
  for (const auto& [ms, value] : {std::pair(40, 4.0), std::pair(10, 3.0), std::pair(20, 9.5), std::pair(30, -2.0)}) {
    maker.add(format::Counter{at(ms), "queue", std::bit_cast<uint64_t>(value)});
  }
  const std::string fields =
      encoded(format::Field{"slot", FieldType::kInteger, format::zigzag(-7)},
              format::Field{"ratio", FieldType::kReal, std::bit_cast<uint64_t>(2.5e-9)},
              format::Field{"path", FieldType::kText, 0, text}, format::Field{"synced", FieldType::kFlag, 1},
              format::Field{"took", FieldType::kDuration, format::zigzag(3 * kMs)},
              format::Field{"size", FieldType::kBytes, format::zigzag(2048)});
  const std::string stack =
      encoded_sample({.thread = 1, .time = at(50)}, {kMain, kDraw}, encoded(format::Label{1, 0, "saving"}));
  maker.add(
      format::Marker{.time = at(50), .thread = 1, .name = "saved", .category = "io", .data = fields, .stack = stack});
  return with_names(maker.finish(446),
                    {{1, {{"main"}}}, {2, {{"update"}}}, {3, {{"work"}}}, {4, {{"draw"}}}, {5, {{"hitch"}}}});
}

}  // namespace strobo::test
