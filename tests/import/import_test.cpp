#include "import/import.h"

#include <gmock/gmock.h>

#include "export/gzip.h"
#include "profile/recording_maker.h"

namespace strobo::test {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
using testing::HasSubstr;

constexpr const char* kClean = "main;read file 30\nmain;caf\u00e9 12\nmain 5\n";

std::string exported(std::string_view bytes, std::string_view format = "folded") {
  const profile::Recording recording = imports::parse_any(bytes);
  std::string text;
  exports::find_format(format).write(profile::Profile(recording, std::nullopt), {}, [&](auto piece) { text += piece; });
  return text;
}

std::string gzipped(std::string_view bytes) {
  std::string packed;
  const exports::Sink sink = [&](std::string_view piece) { packed += piece; };
  exports::GzipWriter gzip(sink);
  gzip.write(bytes);
  gzip.finish();
  return packed;
}

std::string import_error(std::string_view bytes) try {
  imports::parse_any(bytes);
  return "no error";
} catch (const std::runtime_error& error) {
  return error.what();
}

TEST(FoldedInput, HoweverItWasSavedItIsTheSame) {
  ASSERT_EQ(exported(kClean), "main 5\nmain;read file 30\nmain;caf\u00e9 12\n");
  const std::u16string wide = u"\ufeffmain;read file 30\r\nmain;caf\u00e9 12\r\nmain 5\r\n";
  for (const std::string& saved : {
           "\xef\xbb\xbfmain;read file 30\r\nmain;caf\u00e9 12\r\nmain 5\r\n"s,
           "main;read file 30\rmain;caf\u00e9 12\rmain 5"s,
           "\n# made by hand\n  main; read file\t30  \n\n\nmain;caf\u00e9;\u00a012.0\nmain 5\n\x1a"s,
           "main;read file 10\n\xef\xbb\xbfmain;caf\u00e9 12\nmain;read file 20\nmain 5\nmain 0\n"s,
           std::string(reinterpret_cast<const char*>(wide.data()), 2 * wide.size()),
           gzipped(kClean),
           gzipped("main;read file 30\n") + gzipped("main;caf\u00e9 12\nmain 5\n"),
       }) {
    EXPECT_EQ(exported(saved), exported(kClean)) << saved;
  }
}

TEST(FoldedInput, ABadLineIsNamed) {
  EXPECT_EQ(import_error("a 1\r\n\r\nb;c\r\n"), "line 3 does not end in a space and a count: b;c");
  for (const char* count : {"1.5", "1,200", "1.200", "-3", "+3"}) {
    EXPECT_THAT(import_error("a 1\nb "s + count), HasSubstr("line 2 has a count that is not a plain whole number"));
  }
  EXPECT_THAT(import_error("a 1\nb 99999999999999999999"), HasSubstr("line 2 has a count that is too large"));
  EXPECT_THAT(import_error("a 9223372036854775807\nb 1"), HasSubstr("past a limit"));
  EXPECT_THAT(import_error("a 1 2\nb 3 4\n"), HasSubstr("every line ends in two numbers"));
  EXPECT_THAT(import_error("a 1\n42\n"), HasSubstr("line 2 has a count and no stack"));
  EXPECT_THAT(import_error("hello\n"), HasSubstr("not a Strobo recording, a pprof profile or folded stacks: line 1"));
  EXPECT_THAT(import_error("\n\n"), HasSubstr("only blank lines"));
}

TEST(FoldedInput, AStackWithNoFramesKeepsItsCount) { EXPECT_EQ(exported("a 1\n 42\n"), "a 1\n[no stack] 42\n"); }

TEST(GzipInput, OneThatIsCutOrDamagedIsRefused) {
  std::string packed = gzipped(kClean);
  EXPECT_EQ(import_error(packed.substr(0, packed.size() - 3)), "the gzip data was cut short");
  packed[packed.size() - 6] ^= 1;
  EXPECT_EQ(import_error(packed), "the gzip data is damaged");
  EXPECT_EQ(exported(gzipped(demo_recording())), exported(demo_recording()));
}

// Strings "", "cpu", "ms", "f"; one sample type; function 1; location 1.
const std::string pprof_start =
    "\x32\0\x32\3cpu\x32\2ms\x32\1f\x0a\4\x08\1\x10\2\x2a\4\x08\1\x10\3\x22\6\x08\1\x22\2\x08\1"s;

TEST(PprofInput, TakesNumbersPackedOrNotAndScalesTime) {
  EXPECT_EQ(exported(pprof_start + "\x12\4\x08\1\x10\7" + "\x12\6\x0a\1\1\x12\1\2"), "f 9000\n");
}

TEST(PprofInput, SaysWhatIsWrong) {
  EXPECT_THAT(import_error(pprof_start + "\x12\4\x08\2\x10\7"), HasSubstr("no location with the id 2"));
  EXPECT_THAT(import_error(pprof_start + "\x12\2\x08\1"), HasSubstr("a sample has 0 values, for 1 sample types"));
  EXPECT_THAT(import_error(pprof_start + "\x12\x0d\x08\1\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\1"),
              HasSubstr("negative values"));
  EXPECT_THAT(import_error(pprof_start + "\x12\x40\x08"), HasSubstr("cut short"));
  EXPECT_THAT(import_error("\177ELF\2\1\1\0\0\0"s), HasSubstr("not a Strobo recording"));
}

TEST(PprofInput, OurOwnKeepsItsThreadsAndInlinedFunctions) {
  EXPECT_EQ(exported(exported(demo_recording(), "pprof")),
            "app;main;work 3000\napp;main;work;mix 1000\ntool;run 1000\nWorker;run;work;work 2000\n");
}

TEST(Imports, HaveNoTimesToExport) {
  EXPECT_THAT([] { exported(kClean, "firefox"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("needs times")));
}

}  // namespace
}  // namespace strobo::test
