#include "symbols/symbols.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/linux/own_vdso.h"
#include "symbols/subject.h"

namespace strobo::test {
namespace {

using profile::Coverage;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kDraw = "shapes::Circle<int>::draw";
constexpr const char* kInlined =
    "shapes::Circle<int>::draw > shapes::Circle<int>::middle > shapes::(anonymous namespace)::innermost";
constexpr const char* kSplitOff = "objcopy --only-keep-debug subject subject.debug; strip subject";

std::string gcc(const std::string& options = "") {
  return "g++ -O2 -g -Wl,--build-id " + options + " subject.cpp -o subject";
}

void expect_symbols(const Subject& subject) {
  EXPECT_EQ(subject.functions("draw"), kDraw);
  EXPECT_EQ(subject.functions("hidden"), "shapes::(anonymous namespace)::hidden");
  EXPECT_EQ(subject.functions("int"), "shapes::overloaded(int)");
  EXPECT_EQ(subject.functions("text"), "shapes::overloaded(char const*)");
  EXPECT_EQ(subject.functions("exported"), "exported");
  EXPECT_EQ(subject.functions("sizeless"), "sizeless");
}

void expect_debug_info(const Subject& subject) {
  expect_symbols(subject);
  EXPECT_EQ(subject.binary().coverage, Coverage::kLines);
  ASSERT_EQ(subject.functions("inlined"), kInlined);
  for (const char* label : {"inlined", "draw", "hidden", "exported"}) {
    EXPECT_EQ(subject.source(label), subject.true_source(label));
  }
  // The call that was inlined is on the line before this probe.
  const auto line_of = [](const std::string& source) { return std::stoi(source.substr(source.rfind(':') + 1)); };
  EXPECT_EQ(line_of(subject.source("inlined", 2)), line_of(subject.true_source("draw")) - 1);
  EXPECT_THAT(subject.warnings(), IsEmpty());
}

struct Build {
  std::string name;
  std::string script;
};

void PrintTo(const Build& build, std::ostream* out) { *out << build.name; }

std::vector<Build> builds() {
  const std::string clang = "clang++-19 -O2 -g -Wl,--build-id subject.cpp -o subject";
  const std::string split = std::string(kSplitOff) + "; objcopy --add-gnu-debuglink=subject.debug subject";
  std::vector<Build> all = {
      {"dwarf4", gcc("-gdwarf-4")},
      {"unoptimised", gcc("-O0")},
      {"lto", gcc("-flto")},
      {"clang", clang},
      {"landing_pads", gcc("-fcf-protection -Wl,-z,ibtplt,-z,now")},
      {"zlib", gcc("-gz")},
      {"zstd", gcc() + "; objcopy --compress-debug-sections=zstd subject"},
      {"zdebug", gcc() + "; objcopy --compress-debug-sections=zlib-gnu subject"},
      {"debuglink", gcc() + ";" + split},
      {"debuglink_folder", gcc() + ";" + split + "; mkdir .debug; mv subject.debug .debug"},
      {"debuglink_without_build_id", gcc("-Wl,--build-id=none") + ";" + split},
      {"dwo", gcc("-gsplit-dwarf")},
      {"dwo_dwarf4", gcc("-gsplit-dwarf -gdwarf-4")},
      {"dwo_clang", clang + " -gsplit-dwarf"},
      {"dwp", gcc("-gsplit-dwarf") + "; llvm-dwp-19 *.dwo -o subject.dwp; rm *.dwo"},
      {"dwz", gcc() + "; cp subject twin; dwz -m shared.debug subject twin"},
  };
  for (const std::string linker : {"bfd", "gold", "lld", "mold"}) {
    const std::string options = "-ffunction-sections -Wl,--gc-sections -fuse-ld=" + linker;
    all.push_back({linker + "_pie", gcc(options + " -fPIE -pie")});
    all.push_back({linker + "_fixed", gcc(options + " -fno-PIE -no-pie")});
  }
  return all;
}

class EveryBuild : public testing::TestWithParam<Build> {};

TEST_P(EveryBuild, GivesTheSameNames) {
  Subject subject(GetParam().script);
  subject.add_names();
  expect_debug_info(subject);
  EXPECT_EQ(subject.functions("puts_stub"), "puts@plt");
  EXPECT_EQ(subject.functions("strlen_stub"), "strlen@plt");
}

INSTANTIATE_TEST_SUITE_P(Symbols, EveryBuild, testing::ValuesIn(builds()));

TEST(Symbols, ASymbolTableAloneNamesTheRealFunctions) {
  Subject subject(gcc("-g0"));
  subject.add_names();
  expect_symbols(subject);
  EXPECT_EQ(subject.functions("inlined"), kDraw);
  EXPECT_EQ(subject.binary().coverage, Coverage::kSymbols);
}

TEST(Symbols, AStrippedFunctionIsNamedForItsStartAndNotItsNeighbour) {
  Subject subject(gcc("-rdynamic"));
  const uint64_t start = std::stoull(subject.shell("nm subject | grep hidden; strip subject"), nullptr, 16);
  subject.add_names();
  EXPECT_NE(subject.address("hidden"), subject.address("hidden_again"));
  EXPECT_EQ(subject.functions("hidden"), fmt::format("subject+{:#x}", start));
  EXPECT_EQ(subject.functions("hidden_again"), subject.functions("hidden"));
  EXPECT_EQ(subject.functions("exported"), "exported");
  EXPECT_EQ(subject.functions("puts_stub"), "puts@plt");
  EXPECT_EQ(subject.binary().coverage, Coverage::kStripped);
}

TEST(Symbols, ASymbolFolderImprovesAStrippedBinarysNames) {
  for (const std::string place : {"dir/subject.debug", "dir/deep/down/any name", "dir/.build-id/"}) {
    Subject subject(gcc() + ";" + kSplitOff);
    const std::string id = subject.build_id();
    const std::string target = place.ends_with('/') ? place + id.substr(0, 2) + "/" + id.substr(2) + ".debug" : place;
    subject.shell(fmt::format("install -D subject.debug '{}'; rm subject.debug", target));
    subject.add_names();
    EXPECT_THAT(subject.functions("draw"), testing::StartsWith("subject+0x"));
    EXPECT_GT(subject.add_names({.symbol_dirs = {subject.path("dir")}}), 0U);
    expect_debug_info(subject);

    EXPECT_EQ(subject.add_names(), 0U);
    expect_debug_info(subject);
  }
}

TEST(Symbols, ADebugFileIsEnoughWhereTheBinaryIsGone) {
  Subject subject(gcc() + ";" + kSplitOff);
  subject.shell("mkdir dir; mv subject.debug dir; rm subject");
  subject.add_names();
  EXPECT_EQ(subject.binary().coverage, Coverage::kMissing);
  subject.add_names({.symbol_dirs = {subject.path("dir")}});
  expect_debug_info(subject);
}

TEST(Symbols, AReplacedBinaryIsNamedOnlyFromTheOldFile) {
  for (const std::string options : {"", "-Wl,--build-id=none"}) {
    Subject subject(gcc(options));
    subject.shell("mv subject old; " + gcc(options + " -O1") + "; mkdir dir; cp subject dir");
    EXPECT_EQ(subject.add_names(), 0U);
    EXPECT_EQ(subject.binary().coverage, Coverage::kChanged);
    subject.add_names({.held_files = {subject.path("subject"), subject.path("old")}});
    expect_debug_info(subject);

    EXPECT_EQ(subject.add_names({.symbol_dirs = {subject.path("dir")}}), 0U);
    EXPECT_THAT(subject.warnings(), ElementsAre(HasSubstr("dir/subject was not used")));
  }
}

TEST(Symbols, ADebugFileOfAnotherBuildIsNotUsed) {
  for (const std::string options : {"", "-Wl,--build-id=none"}) {
    Subject subject(gcc(options) + ";" + kSplitOff + "; objcopy --add-gnu-debuglink=subject.debug subject");
    subject.shell("g++ -O1 -g " + options + " subject.cpp -o subject.debug");
    subject.add_names();
    EXPECT_EQ(subject.binary().coverage, Coverage::kStripped);
  }
}

TEST(Symbols, AMissingSplitFileIsReportedAndFoundInASymbolFolder) {
  Subject subject(gcc("-gsplit-dwarf") + "; mkdir dir; mv *.dwo dir");
  subject.add_names();
  EXPECT_EQ(subject.functions("inlined"), kDraw);
  EXPECT_THAT(subject.warnings(), ElementsAre(HasSubstr(".dwo is missing")));
  subject.add_names({.symbol_dirs = {subject.path("dir")}});
  EXPECT_EQ(subject.functions("inlined"), kInlined);
}

TEST(Symbols, RustIsDemangledInBothSchemes) {
  for (const std::string options : {"", "-C symbol-mangling-version=v0"}) {
    Subject subject("rustc -O -g " + options + " subject.rs");
    subject.add_names();
    EXPECT_EQ(subject.functions("inlined"),
              "<subject::shapes::Circle as subject::shapes::Draw>::draw > subject::shapes::innermost");
    EXPECT_EQ(subject.source("inlined"), subject.true_source("inlined", "subject.rs"));
  }
}

TEST(Symbols, APathThatIsNotAFileIsNotOpened) {
  Subject subject(gcc("-g0"));
  subject.shell("rm subject; mkfifo subject");
  EXPECT_EQ(subject.add_names(), 0U);
  EXPECT_EQ(subject.binary().coverage, Coverage::kMissing);
}

TEST(Symbols, ATruncatedBinaryGivesNoWrongName) {
  Subject subject(gcc());
  const std::string whole = read_file(subject.path("subject"));
  for (size_t size = 1; size < whole.size(); size += 997) {
    write_file(subject.path("subject"), whole.substr(0, size));
    subject.add_names();
    EXPECT_EQ(subject.functions("draw"), "") << size;
  }
}

std::string name_in_this_process(const void* function, std::string_view path, const void* base) {
  const std::shared_ptr<symbols::ObjectFile> file = symbols::read_elf(
      path == "[vdso]" ? symbols::MappedFile{symbols::own_vdso()} : symbols::MappedFile::open(std::string(path)));
  profile::Recording recording;
  recording.binaries.push_back({.paths = {path}, .build_id = file->build_id()});
  recording.locations.push_back(
      {.binary = 0, .address = reinterpret_cast<uint64_t>(function) - reinterpret_cast<uint64_t>(base)});
  symbols::add_names(recording, {});
  return std::string(recording.texts[recording.locations[0].frames.at(0).name]);
}

TEST(Symbols, OfLibcsAliasesTheFamiliarOneWins) {
  void* libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
  for (const char* name : {"malloc", "free", "read", "clock_nanosleep", "__libc_start_main"}) {
    Dl_info info{};
    ASSERT_NE(dladdr(dlsym(libc, name), &info), 0);
    EXPECT_EQ(name_in_this_process(dlsym(libc, name), info.dli_fname, info.dli_fbase), name);
  }
}

TEST(Symbols, TheVdsoIsNamedFromThisProcesssOwn) {
  void* vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (vdso == nullptr) GTEST_SKIP() << "this process has no vDSO";
  const char* name =
      dlsym(vdso, "__kernel_clock_gettime") != nullptr ? "__kernel_clock_gettime" : "__vdso_clock_gettime";
  EXPECT_EQ(name_in_this_process(dlsym(vdso, name), "[vdso]", symbols::own_vdso().data()), name);
}

TEST(Demangle, GivesEachFormItsPlainName) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"_ZN2ns5parseEi.cold", "ns::parse"},
      {"_Z3maxIiET_S0_S0_.constprop.0.isra.0", "max<int>"},
      {"_Z4nameB5cxx11v", "name"},
      {"_ZThn8_N1A1fEv", "non-virtual thunk to A::f()"},
      {"parse.part.0.cold", "parse"},
      {"main.(*server).part.run", "main.(*server).part.run"},
      {"_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.77", "core::ptr::drop_in_place<u8>"},
      {"_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "app::main::{{closure}}"},
      {"_RNvCs1234_3app4main", "app::main"},
      {"_Znonsense", "_Znonsense"},
      {"_ZN99short", "_ZN99short"},
      {"_Reset", "_Reset"}};
  for (const auto& [symbol, name] : cases) EXPECT_EQ(symbols::demangle(symbol).name, name);
}

}  // namespace
}  // namespace strobo::test
