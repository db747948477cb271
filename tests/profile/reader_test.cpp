#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "profile/limits.h"
#include "profile/name_records.h"
#include "profile/recording_file.h"
#include "profile/recording_maker.h"
#include "profile/statistics.h"
#include "support/files.h"

namespace strobo::test {
namespace {

using format::StackEnd;
using format::ThreadState;
using profile::parse_recording;
using profile::Recording;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> stacks_of(const std::string& file) {
  const Recording recording = parse_recording(file);
  std::vector<std::string> stacks(recording.samples.size());
  for (size_t i = 0; i < stacks.size(); ++i) stacks[i] = stack_text(recording, i);
  return stacks;
}

std::string error_of(const std::string& file) {
  try {
    parse_recording(file);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Reader, SaysWhatAFileIsNot) {
  EXPECT_THAT(error_of(""), HasSubstr("empty"));
  EXPECT_THAT(error_of("#!/bin/sh\nexit 0\n"), HasSubstr("not a Strobo recording"));
  const std::string newer(format::text_of(format::file_header(2)));
  EXPECT_THAT(error_of(newer), HasSubstr("newer format (version 2"));
}

TEST(Reader, SkipsRecordsAndFieldsOfALaterVersion) {
  AppMaker maker;
  maker.add_bytes({99, 3, 1, 2, 3});
  maker.add_bytes({static_cast<uint8_t>(format::RecordKind::kNotice), 5, 0, 2, 'h', 'i', 77});
  maker.run(1, {0x1010});
  const Recording recording = parse_recording(maker.finish(2));
  EXPECT_THAT(recording.notices, ElementsAre("hi"));
  EXPECT_EQ(recording.samples.size(), 1U);
  EXPECT_EQ(recording.file.damaged_records, 0U);
}

TEST(Reader, ReadsRawBlocks) {
  std::vector<uint8_t> records;
  profile::append_record(records, format::Notice{0, "raw"});
  const std::string chunk = std::string{0, static_cast<char>(records.size())}.append(records.begin(), records.end());
  std::string file = profile::recording_header();
  profile::append_block(file, {.starts_segment = true, .raw_size = static_cast<uint32_t>(chunk.size())}, chunk);
  EXPECT_THAT(parse_recording(file).notices, ElementsAre("raw"));
}

TEST(Reader, CountsTheSamplesAfterAGarbledOneInItsChunk) {
  AppMaker maker;
  maker.run(1, {0x1010});
  maker.add_bytes({static_cast<uint8_t>(format::RecordKind::kSample), 1, 0x80});
  maker.run(2, {0x1010, 0x1020});
  maker.switch_to(1);
  maker.run(3, {0x1030});
  const std::string file = maker.finish(4);
  EXPECT_THAT(stacks_of(file), ElementsAre("app+0x10", "app+0x30"));
  EXPECT_EQ(parse_recording(file).file.damaged_records, 2U);
}

TEST(Reader, GivesAReusedAddressToTheModuleOfItsTime) {
  AppMaker maker;
  for (const uint64_t ms : {1, 3, 5, 7}) maker.run(ms, {0x1010, 0x5010});
  maker.add(format::Module{2, kStart, 0x5000, 0x6000, 0x5000, "/first.so", "1"});
  maker.add(format::ModuleEnd{2, kStart + 2 * kMs});
  maker.add(format::Module{3, kStart + 4 * kMs, 0x5000, 0x6000, 0x5000, "/second.so", "2"});
  maker.add(format::Module{4, kStart + 6 * kMs, 0x4000, 0x5800, 0x4000, "/third.so", "3"});
  EXPECT_THAT(stacks_of(maker.finish(8)), ElementsAre("app+0x10;first.so+0x10", "app+0x10;[unknown code]",
                                                      "app+0x10;second.so+0x10", "app+0x10;third.so+0x1010"));
}

TEST(Reader, MarksStacksThatAreCutOrAbsent) {
  AppMaker maker;
  maker.add_sample({.thread = 1, .time = kStart, .end = StackEnd::kNoUnwindInfo}, {0x1010});
  maker.add_sample({.thread = 1, .time = kStart}, {0x1010, format::kOmittedFrames, 0x1020});
  for (const StackEnd end : {StackEnd::kUnsampled, StackEnd::kStartUp, StackEnd::kDenied}) {
    maker.add_sample({.thread = 1, .time = kStart, .end = end}, {});
  }
  const std::string file = maker.finish(1);
  EXPECT_THAT(stacks_of(file), ElementsAre("[cut stack];app+0x10", "app+0x10;[omitted frames];app+0x20", "[unsampled]",
                                           "[process start-up]", "[stack unavailable]"));
  const profile::Statistics statistics = profile::statistics_of(parse_recording(file));
  EXPECT_EQ(statistics.samples, 2U);
  EXPECT_EQ(statistics.stacks.whole, 1U);
  EXPECT_EQ(statistics.stacks.shortened, 1U);
  EXPECT_THAT(statistics.stacks.cut_reasons, ElementsAre(testing::Pair("no_unwind_info", 1)));
}

TEST(Reader, LendsAPreemptedThreadItsNearestStack) {
  AppMaker maker;
  maker.run(1, {0x1010});
  maker.run(9, {0x1030}, 2);
  maker.run(12, {0x1020});
  maker.add_sample({1, kStart + 4 * kMs, 2 * kMs, ThreadState::kRunnable, StackEnd::kBorrowed}, {});
  maker.add_sample({1, kStart + 10 * kMs, 2 * kMs, ThreadState::kRunnable, StackEnd::kBorrowed}, {});
  maker.add_sample({3, kStart + 10 * kMs, 2 * kMs, ThreadState::kRunnable, StackEnd::kBorrowed}, {});
  EXPECT_THAT(stacks_of(maker.finish(12)),
              ElementsAre("app+0x10", "app+0x30", "app+0x20", "app+0x10", "app+0x20", "[unsampled]"));
}

TEST(Reader, ShowsTheAgentOnlyWhereTheTimeIsItsOwn) {
  AppMaker maker;
  maker.add(format::Module{2, kStart, 0x5000, 0x6000, 0x5000, "/lib/libstrobo-agent.so", "agent"});
  maker.run(1, {0x1010, 0x5010, 0x5020});
  maker.run(2, {0x1010, 0x5010, 0x5020, 0x1020});
  EXPECT_THAT(stacks_of(maker.finish(2)), ElementsAre("app+0x10;libstrobo-agent.so+0x20", "app+0x10;app+0x20"));
}

TEST(Reader, LeavesOutWhatARingLetGo) {
  AppMaker maker;
  maker.run(1, {0x1010, 0x1020});
  maker.run(6, {0x1010, 0x1030});
  maker.add_sample({1, kStart + 8 * kMs, 8 * kMs, ThreadState::kBlocked}, {0x1040});
  maker.add(format::Horizon{kStart + 5 * kMs});
  const std::string file = maker.finish(9);
  EXPECT_THAT(stacks_of(file), ElementsAre("app+0x10;app+0x30", "app+0x40"));
  EXPECT_THAT(parse_recording(file).samples.duration, ElementsAre(kMs, 3 * kMs));
  EXPECT_EQ(parse_recording(file).duration_ns(), 4 * kMs);
}

TEST(Reader, TakesARingFilesBlocksInAnyOrderAndPassesOverItsGaps) {
  const auto sample = [](uint64_t ms) {
    return raw_block(1, encoded_sample({.thread = 1, .time = kStart + ms * kMs, .duration_ns = kMs}, {0x1000 + ms}));
  };
  const std::string definitions =
      encoded(format::Session{.time = kStart, .by_library = true}, format::Horizon{kStart + 2 * kMs},
              format::Module{1, kStart, 0x1000, 0x2000, 0x1000, "/bin/app", "id"});
  const std::string file = profile::recording_header() + sample(5) + gap_block(sample(4) + "stale") + sample(1) +
                           sample(3) + gap_block("") + raw_block(1, definitions) + gap_block(std::string(100, '\0'));
  EXPECT_THAT(stacks_of(file), ElementsAre("app+0x5", "app+0x3"));
  const Recording recording = parse_recording(file);
  EXPECT_EQ(recording.duration_ns(), 3 * kMs);
  EXPECT_EQ(recording.file.damaged_blocks, 0U);
  EXPECT_FALSE(recording.file.cut);
  EXPECT_TRUE(parse_recording(file.substr(0, file.size() - 1)).file.cut);
}

TEST(Reader, AGapDoesNotBreakASegment) {
  AppMaker maker;
  const size_t first_block = maker.end_block();
  maker.run(1, {0x1010});
  EXPECT_THAT(stacks_of(maker.finish(1).insert(first_block, gap_block("stale"))), ElementsAre("app+0x10"));
}

TEST(Reader, AHorizonExpiresAllThatIsOlderInItsOwnProcess) {
  AppMaker maker;
  for (const uint32_t process : {1, 2}) {
    maker.switch_to(process);
    maker.add(format::Thread{.key = 2, .name = "ended early"});
    maker.add(format::ThreadEnd{2, kStart + 3 * kMs});
    maker.add(format::Thread{.key = 3, .name = "lasting"});
    for (const uint64_t ms : {1, 4, 6}) {
      maker.run(ms, {0x1010}, 3);
      maker.add(format::Marker{
          .time = kStart + ms * kMs, .thread = 3, .role = format::MarkerRole::kSpan, .duration_ns = ms * kMs});
      maker.add(format::Counter{kStart + ms * kMs, "level"});
    }
  }
  maker.add(format::Horizon{kStart + 5 * kMs});
  maker.switch_to(format::kNoProcess);
  maker.add(format::Horizon{kStart + 2 * kMs});

  const Recording recording = parse_recording(maker.finish(7));
  const auto times = ElementsAre(kStart + 4 * kMs, kStart + 6 * kMs, kStart + 6 * kMs);
  EXPECT_THAT(recording.samples.time, times);
  std::vector<uint64_t> ends(recording.markers.size());
  std::ranges::transform(recording.markers, ends.begin(), &profile::Marker::end);
  EXPECT_THAT(ends, times);
  EXPECT_EQ(recording.counters.at(0).values.size(), 2U);
  EXPECT_EQ(recording.counters.at(1).values.size(), 1U);
  EXPECT_EQ(recording.duration_ns(), 5 * kMs);

  std::vector<std::string_view> threads(recording.threads.size());
  std::ranges::transform(recording.threads, threads.begin(), &profile::Thread::name);
  EXPECT_THAT(threads, ElementsAre("app", "ended early", "lasting", "lasting"));
  EXPECT_EQ(recording.markers.back().thread, 3U);
  EXPECT_EQ(recording.activities[recording.samples.activity.back()].thread, 3U);
}

TEST(Reader, AGatherBeginsWithItsEarliestProcess) {
  AppMaker maker;
  maker.by_library("");
  maker.switch_to(2);
  maker.add_sample({.thread = 1, .time = kStart - 5 * kMs}, {0x1010});
  EXPECT_EQ(parse_recording(maker.finish(1)).duration_ns(), 6 * kMs);
}

TEST(Reader, CountsMalformedAnnotationsAndKeepsTheRest) {
  AppMaker maker;
  maker.run(1, {0x1010}, 1, encoded(format::Label{1, 0, "kept"}, format::Label{0, 0, "out of order"}));
  maker.run(2, {0x1010}, 1, "\x18\x7f");
  maker.add(format::Marker{.time = kStart, .thread = 1, .data = "\x1b\x7f"});
  maker.add(format::Marker{.time = kStart, .thread = 1, .stack = "not a sample"});
  maker.add(format::Marker{.time = kStart, .thread = 1, .duration_ns = kStart + 1});
  maker.add(format::Marker{.time = kStart,
                           .thread = 1,
                           .role = format::MarkerRole{99},
                           .data = encoded(format::Field{"later", format::FieldType{99}})});
  const std::string file = maker.finish(2);
  EXPECT_THAT(stacks_of(file), ElementsAre("app+0x10;kept", "app+0x10"));
  EXPECT_EQ(parse_recording(file).markers.size(), 1U);
  EXPECT_EQ(parse_recording(file).file.damaged_records, 5U);
}

TEST(Reader, TakesAThreadsLatestName) {
  AppMaker maker;
  maker.add(format::Thread{.key = 1, .tid = 100, .named_at = 9, .name = "late"});
  maker.add(format::Thread{.key = 1, .tid = 100, .named_at = 5, .name = "early"});
  EXPECT_EQ(parse_recording(maker.finish(1)).threads.at(0).name, "late");
}

TEST(Reader, CountsAProcessOnceAcrossExecAndAgainWhenItsPidIsReused) {
  AppMaker maker;
  for (const uint32_t image : {2, 3}) {
    maker.switch_to(image);
    maker.add(format::Process{kStart + image, 100});
    maker.add(format::Thread{.key = 1, .tid = 100, .is_main = true});
    maker.add(format::ProcessEnd{});
  }
  maker.add(format::Thread{.key = 2, .tid = 101});
  const profile::Statistics statistics = profile::statistics_of(parse_recording(maker.finish(1)));
  EXPECT_EQ(statistics.processes, 2U);
  EXPECT_EQ(statistics.threads, 3U);
}

TEST(Limits, AFileThatExpandsTooFarIsRefusedUnread) {
  std::string file = profile::recording_header();
  for (int i = 0; i < 100; ++i) {
    profile::append_block(file, {format::Codec::kZstd, true, false, 0, 0, format::kMaxBlockSize}, "not zstd");
  }
  EXPECT_THAT(error_of(file), HasSubstr("past a limit: the file expands"));
}

TEST(Limits, TheWriterStaysWithinTheLimitOnExpansion) {
  AppMaker maker;
  const std::vector<uint64_t> recursion(4000, 0x1010);
  for (int chunk = 0; chunk < 500; ++chunk) {
    maker.switch_to(1);
    maker.run(1, recursion);
  }
  const std::string file = maker.finish(1);
  EXPECT_GE(file.size() * profile::kMaxExpansion, 500 * recursion.size());
  const Recording recording = parse_recording(file);
  EXPECT_EQ(recording.samples.size(), 500U);
  EXPECT_EQ(recording.file.damaged_blocks + recording.file.damaged_records, 0U);
}

TEST(Limits, TheDeepestStackIsReadAndADeeperOneCounted) {
  AppMaker maker;
  maker.run(1, std::vector<uint64_t>(profile::kMaxStackDepth, 0x1010));
  maker.run(2, std::vector<uint64_t>(profile::kMaxStackDepth + 1, 0x1010));
  const Recording recording = parse_recording(maker.finish(2));
  EXPECT_EQ(recording.samples.size(), 1U);
  EXPECT_EQ(recording.file.damaged_records, 1U);
}

TEST(Limits, InliningPastTheLimitIsRefused) {
  AppMaker maker;
  maker.add(profile::NameText{"f"});
  maker.add(profile::NamedBinary{"/bin/app"});
  const std::string frames(3 * (profile::kMaxInlineDepth + 1), 1);
  maker.add(profile::NamedAddress{.frames = frames});
  EXPECT_THAT(error_of(maker.finish(1)), HasSubstr("inlined more than 256 deep"));
}

TEST(Limits, LabelsRepeatedAtNoCostCannotTakeForEver) {
  std::string labels;
  for (size_t i = 0; i < profile::kMaxScopes; ++i) labels += encoded(format::Label{1, 0, "label"});
  AppMaker within;
  within.run(1, {0x1010}, 1, labels);
  within.run(1, {0x1010}, 1, labels + encoded(format::Tag{"one", "too many"}) + encoded(format::Tag{"and", "another"}));
  const Recording recording = parse_recording(within.finish(1));
  EXPECT_EQ(recording.file.damaged_records, 1U);
  EXPECT_THAT(recording.tags, testing::IsEmpty());

  AppMaker maker;
  for (uint64_t i = 0; i < 10'000; ++i) maker.run(1, {0x1010 + i % 2}, 1, labels);
  EXPECT_THAT(error_of(maker.finish(1)), HasSubstr("too long to resolve"));
}

TEST(Limits, DurationsThatWouldOverflowAreRefused) {
  AppMaker maker;
  for (int i = 0; i < 3; ++i) maker.add_sample({.thread = 1, .duration_ns = uint64_t{1} << 62}, {0x1010});
  EXPECT_THAT(error_of(maker.finish(1)), HasSubstr("past a limit"));
}

class Saving : public testing::Test {
 protected:
  // Gives every address this name, and returns what the saved file then has for the first sample.
  std::string rename(const std::string& name, const std::string& output) {
    profile::RecordingFile file(path);
    for (profile::Location& location : file.recording().locations) {
      if (location.binary != profile::kNone) location.frames = {{file.recording().texts.intern(name)}};
    }
    file.save(output);
    return stacks_of(read_file(output)).at(0);
  }

  TempDir folder;
  std::string path = folder / "r\u00e9sum\u00e9 1.strobo";
};

TEST_F(Saving, NamesAreAppendedAndThenReplaced) {
  AppMaker maker;
  maker.run(1, {0x1010});
  const std::string unnamed = maker.finish(1);
  write_file(path, unnamed);
  EXPECT_EQ(rename("one", path), "one");
  EXPECT_EQ(rename("two", path), "two");
  const std::string named = read_file(path);
  EXPECT_TRUE(named.starts_with(unnamed));
  EXPECT_EQ(parse_recording(named).file.names_bytes, named.size() - unnamed.size());

  EXPECT_EQ(rename("copy", folder / "copy"), "copy");
  EXPECT_EQ(read_file(path), named);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST_F(Saving, ACutFileTakesNamesAndStillSaysThatItWasCut) {
  AppMaker maker;
  maker.run(1, {0x1010});
  const size_t whole = maker.end_block();
  maker.run(2, {0x1020});
  write_file(path, maker.finish(2).substr(0, whole + 30));
  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - std::chrono::minutes(1));
  EXPECT_EQ(rename("one", path), "one");
  const profile::FileState state = parse_recording(read_file(path)).file;
  EXPECT_TRUE(state.cut);
  EXPECT_TRUE(state.has_names);
  EXPECT_EQ(state.damaged_blocks, 0U);
}

TEST_F(Saving, ARingFileTakesNamesUnlessItIsStillChanging) {
  const auto ring = [](uint64_t address) {
    return profile::recording_header() + raw_block(1, encoded_sample({.thread = 1, .time = kStart}, {address})) +
           gap_block("free") +
           raw_block(1, encoded(format::Session{.by_library = true},
                                format::Module{1, 0, 0x1000, 0x2000, 0x1000, "/bin/app", "id"}));
  };
  write_file(path, ring(0x1010));
  EXPECT_EQ(rename("one", folder / "copy"), "one");
  profile::RecordingFile file(path);
  write_file(path, ring(0x1020));
  EXPECT_THAT([&] { file.save(path); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr("still being written")));
}

TEST_F(Saving, AFileThatHasGrownIsLeftAlone) {
  AppMaker maker;
  write_file(path, maker.finish(1));
  profile::RecordingFile file(path);
  maker.switch_to(1);
  maker.run(2, {0x1010});
  write_file(path, maker.bytes());
  EXPECT_THAT([&] { file.save(path); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr("still being written")));
  EXPECT_EQ(read_file(path), maker.bytes());
}

}  // namespace
}  // namespace strobo::test
