// Naming recordings such as the library saves, which have no names of their own.
#include <gmock/gmock.h>

#include <strobo/profile.hpp>

#include "profile/recording_maker.h"
#include "support/strobo.h"
#include "symbols/demangle.h"
#include "symbols/subject.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// One sample in an inlined function, under a label that began in the real one.
std::string saved_by(const Subject& subject, std::string_view module_path, std::string_view features) {
  constexpr uint64_t kBase = 0x100000;
  const std::string label = encoded(format::Label{1, kBase + subject.address("draw"), "label"});
  const std::string records =
      encoded(format::Session{.time = kStart, .by_library = true, .features = features},
              format::Thread{.key = 1, .name = "app"},
              format::Module{1, kStart, kBase, 2 * kBase, kBase, module_path, subject.binary().build_id},
              format::SessionEnd{kStart + kMs}) +
      encoded_sample({.thread = 1, .time = kStart + kMs, .duration_ns = kMs}, {kBase + subject.address("inlined")},
                     label);
  return profile::recording_header() + raw_block(1, records);
}

constexpr const char* kBuild = "g++ -O2 -g -Wl,--build-id subject.cpp -o subject";
constexpr const char* kNamed =
    "app;shapes::Circle<int>::draw;label;shapes::Circle<int>::middle;shapes::(anonymous namespace)::innermost 1000\n";

TEST(PublicSymbols, NameARecordingInMemory) {
  const Subject subject(kBuild);
  Recording recording = Recording::from_bytes(saved_by(subject, "/moved/subject", ""));
  EXPECT_THAT(symbolize(recording), testing::ElementsAre(HasSubstr("No symbols for /moved/subject (not found")));
  EXPECT_THAT(recording.export_to_string("folded"), testing::MatchesRegex("app;subject\\+0x[0-9a-f]+;label 1000\n"));
  EXPECT_THAT(symbolize(recording, {subject.path("")}), testing::IsEmpty());
  EXPECT_EQ(recording.export_to_string("folded"), kNamed);
}

TEST(Privacy, AModuleIsFoundByNameAndBuildIdAndItsNamesBringNoPaths) {
  const Subject subject(kBuild);
  const std::string folder = std::filesystem::path(subject.path("subject")).parent_path();
  const TempDir elsewhere;
  const std::string path = elsewhere / "saved.strobo";
  // Everything that the file says, once its names are stored. A build id may have any byte, even a slash.
  const auto stored_texts = [&] {
    EXPECT_EQ(run_strobo({"symbolize", path, "--symbol-dir", folder}).status, 0);
    const profile::Recording recording = profile::parse_recording(read_file(path));
    std::string texts;
    for (uint32_t i = 0; i < recording.texts.size(); ++i) {
      if (recording.texts[i] != subject.binary().build_id) texts.append(recording.texts[i]).append("\n");
    }
    return texts;
  };

  write_file(path, saved_by(subject, subject.path("subject"), "stacks"));
  EXPECT_EQ(run_strobo({"export", path, "--format", "folded"}).out, kNamed);
  EXPECT_THAT(stored_texts(), HasSubstr("/subject.cpp\n"));

  write_file(path, saved_by(subject, "subject", "stacks,privacy"));
  const std::string hint =
      "strobo: Privacy left out the path of subject. For names, add --symbol-dir DIR, where DIR holds the same "
      "build.\n";
  EXPECT_EQ(run_strobo({"report", path}).err, hint);
  EXPECT_THAT(run_strobo({"export", path, "--format", "firefox"}).err, testing::StartsWith(hint));
  EXPECT_THAT(stored_texts(), testing::AllOf(HasSubstr("\nsubject.cpp\n"), Not(HasSubstr("/"))));
  const Outcome named = run_strobo({"export", path, "--format", "folded"});
  EXPECT_EQ(named.out, kNamed);
  EXPECT_THAT(named.err, testing::StartsWith("strobo: Left out of the folded export"));
}

TEST(Privacy, ALambdasNameLosesItsFolder) {
  EXPECT_EQ(symbols::without_folders("sort<(lambda at /home/me/a b/main.cpp:3:9), (unnamed struct at src/x.h:1:1)>"),
            "sort<(lambda at main.cpp:3:9), (unnamed struct at x.h:1:1)>");
  EXPECT_EQ(symbols::without_folders("(lambda at main.cpp:3:9)::operator/"), "(lambda at main.cpp:3:9)::operator/");
}

}  // namespace
}  // namespace strobo::test
