#include <gtest/gtest.h>

#include <csignal>

#include "support/files.h"
#include "support/process.h"
#include "support/strobo.h"

namespace strobo::test {
namespace {

TEST(Process, PassesInputEnvironmentAndFolder) {
  const TempDir folder;
  write_file(folder / "name", "file ");
  const std::string input(1 << 20, 'x');
  const Outcome outcome = run({.argv = {"sh", "-c", "cat name -; echo $WORD${HOME-gone} >&2; exit 3"},
                               .env = {{"WORD", "word "}, {"HOME", std::nullopt}},
                               .cwd = folder.path(),
                               .input = input});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "file " + input);
  EXPECT_EQ(outcome.err, "word gone\n");
}

TEST(Process, TalksByLineAndTakesSignals) {
  Process cat({.argv = {"cat"}, .keep_input_open = true});
  cat.write("one\ntwo\n");
  EXPECT_EQ(cat.read_line(), "one");
  EXPECT_EQ(cat.read_line(), "two");
  cat.signal(SIGTERM);
  EXPECT_EQ(cat.read_line(), std::nullopt);
  EXPECT_EQ(cat.wait().signal, SIGTERM);
}

TEST(Process, ThrowsPastItsDeadline) {
  EXPECT_THROW(run({.argv = {"sleep", "1000"}, .deadline = std::chrono::seconds(0)}), std::runtime_error);
}

TEST(Folded, SumsWeightUnderAFunction) {
  const std::vector<FoldedStack> stacks = parse_folded("app;main;f(int, int) 3\napp;main 4\n");
  EXPECT_EQ(total_weight(stacks), 7);
  EXPECT_EQ(weight_under(stacks, "f(int, int)"), 3);
  EXPECT_EQ(weight_under(stacks, "app"), 0);
}

TEST(Json, ReadsByPathAndThrowsForWhatIsMissing) {
  const Json json(R"({"stacks": {"whole": 2}, "notices": [[], "two"]})");
  EXPECT_EQ(json.number("/stacks/whole"), 2);
  EXPECT_EQ(json.size("/notices"), 2);
  EXPECT_EQ(json.string("/notices/1"), "two");
  EXPECT_THROW(json.number("/stacks/cut"), std::runtime_error);
  EXPECT_THROW(json.string("/stacks/whole"), std::runtime_error);
}

}  // namespace
}  // namespace strobo::test
