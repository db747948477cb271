#include <gmock/gmock.h>

#include <sstream>
#include <strobo/profile.hpp>

#include "profile/recording_maker.h"
#include "support/files.h"

namespace strobo::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

auto fails_with(const std::string& cause) { return testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause)); }

TEST(Reading, GivesEveryFormatAlikeFromAFileOrMemoryToAStringOrAStream) {
  const TempDir folder;
  write_file(folder / "saved", annotated_recording());
  const Recording from_file = Recording::from_file(folder / "saved");
  const Recording from_bytes = Recording::from_bytes(annotated_recording());
  EXPECT_THAT(export_formats(), testing::IsSupersetOf({"folded", "pprof"}));
  for (const std::string& format : export_formats()) {
    std::ostringstream stream;
    EXPECT_THAT(from_file.export_to(stream, format), testing::IsEmpty());
    EXPECT_GT(stream.str().size(), 50U) << format;
    EXPECT_EQ(from_bytes.export_to_string(format), stream.str()) << format;
  }
}

TEST(Reading, TakesEachFilterAndTheMetric) {
  const Recording recording = Recording::from_bytes(annotated_recording());
  const auto folded = [&](const ExportOptions& options) { return recording.export_to_string("folded", options); };
  const std::string drawing = "app;main;paint: b;draw 100000\n";
  EXPECT_EQ(folded({.focus = {"draw"}}), drawing);
  EXPECT_EQ(folded({.ignore = {"update"}}), drawing);
  EXPECT_EQ(folded({.tags = {"tenant=b"}}), drawing);
  EXPECT_EQ(folded({.states = {"none"}}), drawing);
  EXPECT_EQ(folded({.threads = {"worker"}}), "");
  EXPECT_EQ(folded({.metric = "samples", .from = 1ms, .to = 3ms}), "app;main;update;work 2\n");
  EXPECT_THAT([&] { folded({.spans = {"job"}}); }, fails_with("no samples are left after --span"));

  std::ostringstream stream;
  EXPECT_THAT(recording.export_to(stream, "folded", {.ignore = {"absent"}}),
              testing::ElementsAre(HasSubstr("'absent'")));
}

TEST(Reading, SaysWhyItFails) {
  const std::string bytes = annotated_recording();
  const Recording recording = Recording::from_bytes(bytes);
  EXPECT_TRUE(recording.is_whole());
  EXPECT_FALSE(Recording::from_bytes(bytes.substr(0, bytes.size() - 1)).is_whole());
  EXPECT_THAT([] { Recording::from_bytes("text"); }, fails_with("not a Strobo recording"));
  EXPECT_THAT([] { Recording::from_file(TempDir() / "absent"); }, fails_with("absent: No such file"));
  EXPECT_THAT([&] { recording.export_to_string("gif"); }, fails_with("'gif' is not one of folded, "));
  EXPECT_THAT([&] { recording.export_to_string("folded", {.metric = "heat"}); }, fails_with("'heat'"));
  EXPECT_THAT([&] { recording.export_to_string("folded", {.from = -1s}); }, fails_with("negative"));
  std::ostream nowhere(nullptr);
  EXPECT_THAT([&] { recording.export_to(nowhere, "folded"); }, fails_with("the stream"));
}

TEST(Reading, LinksNoLlvm) {
  const std::string map = read_file(LINK_MAP);
  EXPECT_NE(map.find("libstrobo_export.a"), std::string::npos);
  EXPECT_EQ(map.find("libLLVM"), std::string::npos);
}

}  // namespace
}  // namespace strobo::test
