// Names in the files of Windows, macOS and arm64 Linux, on whichever system this runs.
#include "symbols/foreign/foreign.h"

#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <list>

#include "symbols/demangle.h"
#include "symbols/mach_file.h"
#include "symbols/pdb_identity.h"
#include "symbols/symbol_store.h"

namespace strobo::test {
namespace {

using profile::Coverage;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kDraw = "shapes::Circle<int>::draw";
constexpr const char* kMiddle = "shapes::Circle<int>::draw > shapes::Circle<int>::middle";
constexpr const char* kHidden = "shapes::(anonymous namespace)::hidden";
constexpr const char* kElsewhere = "C:\\Program Files\\app\\";

void expect_public_names(const Foreign& subject) {
  EXPECT_EQ(subject.functions("draw"), kDraw);
  EXPECT_EQ(subject.functions("exported"), "exported");
  EXPECT_THAT(subject.functions("int"), StartsWith("shapes::overloaded"));
}

void expect_symbols(const Foreign& subject) {
  expect_public_names(subject);
  EXPECT_EQ(subject.functions("hidden"), kHidden);
  EXPECT_EQ(subject.functions("exported_leaf"), "exported_leaf");
  EXPECT_EQ(subject.functions("hidden_leaf"), "hidden_leaf");
}

void expect_overloads(const Foreign& subject) {
  EXPECT_EQ(subject.functions("int"), "shapes::overloaded(int)");
  EXPECT_EQ(subject.functions("text"), "shapes::overloaded(char const*)");
}

void expect_lines(Foreign& subject) {
  expect_symbols(subject);
  EXPECT_EQ(subject.binary().coverage, Coverage::kLines);
  for (const char* label : {"draw", "hidden", "hidden_leaf", "exported"})
    EXPECT_EQ(subject.source(label), subject.true_source(label));
  EXPECT_THAT(subject.warnings(), IsEmpty());
}

void expect_inlined(const Foreign& subject) {
  EXPECT_EQ(subject.functions("middle"), kMiddle);
  EXPECT_EQ(subject.functions("inlined"), std::string(kMiddle) + " > shapes::(anonymous namespace)::innermost");
  for (const char* label : {"middle", "inlined"}) EXPECT_EQ(subject.source(label), subject.true_source(label));
}

void expect_agreement(const Foreign& subject) {
  EXPECT_GT(subject.agreement().same, 200U);
  EXPECT_THAT(subject.agreement().different, IsEmpty());
}

// A build without LLVM has the symbols, and says what it lacks.
void expect_dwarf(Foreign& subject) {
  expect_symbols(subject);
  expect_overloads(subject);
  if (!symbols::has_llvm()) {
    EXPECT_EQ(subject.binary().coverage, Coverage::kSymbols);
    EXPECT_THAT(subject.warnings(), ElementsAre(HasSubstr("without LLVM, so it has no lines or inlined functions")));
    return;
  }
  expect_lines(subject);
  expect_inlined(subject);
  expect_agreement(subject);
}

void expect_only_a_start(const Foreign& subject, const std::string& file) {
  EXPECT_THAT(subject.functions("hidden"), StartsWith(file + "+0x"));
  EXPECT_EQ(subject.functions("hidden_again"), subject.functions("hidden"));
  EXPECT_NE(subject.functions("int"), subject.functions("hidden"));
  EXPECT_EQ(subject.functions("exported"), "exported");
}

TEST(Pdb, GivesFunctionsAndLines) {
  Foreign subject("pdb", "subject.dll");
  subject.name();
  expect_lines(subject);
  EXPECT_EQ(subject.file("draw"), "C:\\src\\subject.cpp");
  EXPECT_EQ(subject.source("outside"), subject.true_source("outside", "outside.c"));
  EXPECT_EQ(subject.functions("part"), "split");
}

TEST(Pdb, GivesInlinedFunctions) {
  Foreign subject("pdb", "subject.dll");
  subject.name();
  // Wine's dbghelp leaves out their scopes.
  if (symbols::has_llvm() || subject.functions("middle") == kMiddle)
    expect_inlined(subject);
  else
    EXPECT_EQ(subject.functions("inlined"), std::string(kDraw) + " > middle > innermost");
  expect_agreement(subject);
}

TEST(Pdb, TellsOverloadsApart) {
  if (!symbols::has_llvm()) GTEST_SKIP() << "dbghelp is not asked for parameters";
  Foreign subject("pdb", "subject.dll");
  subject.name();
  expect_overloads(subject);
}

TEST(Pdb, IsUsedTogetherWithDwarf) {
  Foreign subject("both", "subject.dll");
  subject.name();
  expect_lines(subject);
  EXPECT_EQ(subject.functions("outside"), "outside");
  if (symbols::has_llvm()) {
    EXPECT_EQ(subject.source("outside"), subject.true_source("outside", "outside.c"));
  }
}

TEST(Pdb, PublicSymbolsReachOnlyAsFarAsTheirFunctions) {
  for (const char* build : {"publics", "comdat"}) {
    Foreign subject(build, "subject.dll");
    subject.name();
    expect_public_names(subject);
    expect_only_a_start(subject, "subject.dll");
    EXPECT_EQ(subject.functions("int"), "shapes::overloaded(int)");
    EXPECT_EQ(subject.functions("hidden_leaf"), "");
    EXPECT_EQ(subject.binary().coverage, Coverage::kSymbols);
  }
}

TEST(Pdb, OneOfAnotherBuildIsRefused) {
  Foreign subject("pdb", "subject.dll");
  write_file(subject.path("subject.pdb"), read_file(Foreign::original("publics", "subject.pdb")));
  subject.name();
  expect_only_a_start(subject, "subject.dll");
  EXPECT_EQ(subject.binary().coverage, Coverage::kStripped);
  EXPECT_THAT(subject.warnings(), ElementsAre(HasSubstr("subject.pdb was not used: its GUID or age")));
}

TEST(Pdb, OneOfAnotherAgeIsRefused) {
  Foreign subject("pdb", "subject.dll");
  std::string image = read_file(subject.path("subject.dll"));
  std::string older(subject.binary().build_id);
  const size_t place = image.find(older);
  ++older[16];
  write_file(subject.path("subject.dll"), image.replace(place, older.size(), older));
  subject.binary().build_id = older;
  subject.name();
  expect_only_a_start(subject, "subject.dll");
  EXPECT_THAT(subject.warnings(), ElementsAre(HasSubstr("its GUID or age")));
}

TEST(Pdb, IsFoundUnderASymbolFolderForAnotherMachinesRecording) {
  Foreign subject("pdb", "SUBJECT.DLL", kElsewhere);
  EXPECT_EQ(subject.binary().name(), "SUBJECT.DLL");
  subject.name();
  EXPECT_EQ(subject.binary().coverage, Coverage::kMissing);
  subject.move("subject.pdb", "deep/down/\u00e9\u65e5/subject.pdb");
  subject.name({.symbol_dirs = {subject.path()}});
  expect_lines(subject);
}

TEST(Pdb, IsEnoughWithoutItsProgram) {
  if (!symbols::has_llvm()) GTEST_SKIP() << "Wine's dbghelp needs the program";
  Foreign subject("pdb", "subject.dll", kElsewhere);
  subject.remove("subject.dll");
  subject.move("subject.pdb", "any name");
  subject.name({.symbol_dirs = {subject.path()}});
  expect_lines(subject);

  Foreign stripped("comdat", "subject.dll", kElsewhere);
  stripped.remove("subject.dll");
  stripped.name({.symbol_dirs = {stripped.path()}});
  expect_public_names(stripped);
  EXPECT_EQ(stripped.functions("exported_leaf"), "exported_leaf");
  EXPECT_EQ(stripped.functions("hidden_leaf"), "");
}

void set_symbol_path(const std::string& value) {
  static std::list<std::string> kept;  // The environment may point into them.
  putenv(kept.emplace_back("_NT_SYMBOL_PATH=" + value).data());
}

TEST(Pdb, IsFoundInTheFoldersOfTheSymbolPath) {
  for (const std::string place : {"", "dll/", "symbols/dll/", "subject.pdb/KEY/", "su/subject.pdb/KEY/"}) {
    Foreign subject("pdb", "Subject.dll", kElsewhere);
    std::string folder = "store/" + place;
    if (place.ends_with("KEY/")) folder.replace(folder.size() - 4, 3, symbols::store_key(subject.binary().build_id));
    subject.move("subject.pdb", folder + "subject.pdb");
    subject.move("subject.dll", "cache/subject.dll/5F3759DF4000/subject.dll");
    set_symbol_path("nowhere;cache*" + subject.path("cache") + ";SRV*" + subject.path("store") +
                    "*https://symbols.invalid/store");
    subject.name();
    set_symbol_path("");
    SCOPED_TRACE(place);
    expect_lines(subject);
  }
}

TEST(SymbolStore, LeavesServersOut) {
  EXPECT_THAT(symbols::folders_of_symbol_path("C:\\a;;srv*D:\\b*D:\\c*http://x.invalid;srv*https://y.invalid;cache*;"
                                              "symsrv*symsrv.dll*/d;cache*e"),
              ElementsAre("C:\\a", "D:\\b", "D:\\c", "/d", "e"));
}

TEST(SymbolStore, WritesAGuidsFirstThreeFieldsAsNumbers) {
  EXPECT_EQ(symbols::store_key({"\x04\x03\x02\x01\x06\x05\x08\x07\x09\x0a\x0b\x0c\x0d\x0e\x0f\x10\x1a\0\0\0", 20}),
            "0102030405060708090A0B0C0D0E0F101A");
}

TEST(Pe, ExportsNameOnlyWhatIsKnownToBeTheirs) {
  Foreign subject("pdb", "subject.dll");
  subject.remove("subject.pdb");
  subject.name();
  expect_only_a_start(subject, "subject.dll");
  EXPECT_EQ(subject.functions("hidden_leaf"), "");
  EXPECT_EQ(subject.functions("part"), "split");
  EXPECT_EQ(subject.functions("stub"), "NtStub");
  EXPECT_EQ(subject.binary().coverage, Coverage::kStripped);
  EXPECT_THAT(subject.warnings(), IsEmpty());
}

TEST(Pe, MinGwsProgramIsNamedWithOrWithoutABuildId) {
  for (const char* build : {"dwarf", "no_id"}) {
    Foreign subject(build, "subject.dll");
    subject.name();
    expect_dwarf(subject);
    EXPECT_EQ(subject.functions("outside"), "outside");

    write_file(subject.path("subject.dll"), read_file(Foreign::original("both", "subject.dll")));
    subject.name();
    EXPECT_EQ(subject.functions("draw"), "");
    EXPECT_EQ(subject.binary().coverage, Coverage::kChanged);
  }
}

TEST(Pe, AStrippedProgramIsNamedFromItsDebugFile) {
  Foreign subject("dwarf", "stripped.dll");
  subject.remove("subject.dll");
  subject.name();
  expect_only_a_start(subject, "stripped.dll");
  subject.name({.symbol_dirs = {subject.path()}});
  expect_dwarf(subject);
}

class MachO : public testing::TestWithParam<const char*> {};

TEST_P(MachO, IsNamedFromTheBundleBesideIt) {
  Foreign subject(GetParam(), "subject.dylib");
  subject.move("stripped.dylib", "subject.dylib");
  subject.name();
  expect_dwarf(subject);
  for (const std::string target : {"outside", "elsewhere"}) {
    EXPECT_EQ(subject.functions(target + "_stub"), target + "@stub");
    EXPECT_EQ(subject.functions(target + "_stub_end"), target + "@stub");
  }
}

TEST_P(MachO, IsNamedFromTheBundleBesideItsApplication) {
  Foreign subject(GetParam(), "Draw.app/Contents/MacOS/subject.dylib");
  subject.move("stripped.dylib", "Draw.app/Contents/MacOS/subject.dylib");
  subject.move("subject.dylib.dSYM", "Draw.app.dSYM");
  subject.name();
  expect_dwarf(subject);
}

TEST_P(MachO, IsNamedFromABundleAloneUnderASymbolFolder) {
  Foreign subject(GetParam(), "other name", "/Applications/");
  subject.move("subject.dylib.dSYM", "symbols/1.0/any.dSYM");
  subject.name({.symbol_dirs = {subject.path("symbols")}});
  expect_dwarf(subject);
}

TEST_P(MachO, IsFoundInAUniversalFileByItsUuid) {
  Foreign subject(GetParam(), "subject.dylib");
  subject.remove("subject.dylib.dSYM");
  write_file(subject.path("subject.dylib"), read_file(Foreign::original("macos_x86_64", "both")));
  subject.name();
  expect_symbols(subject);
  expect_overloads(subject);
  EXPECT_EQ(subject.binary().coverage, Coverage::kSymbols);
}

TEST_P(MachO, WhenStrippedGivesFunctionsTheirStartsAndTakesNoOtherBundle) {
  Foreign subject(GetParam(), "subject.dylib");
  const std::string bundled = "subject.dylib.dSYM/Contents/Resources/DWARF/subject.dylib";
  const char* other = GetParam() == std::string("macos_arm64") ? "macos_x86_64" : "macos_arm64";
  write_file(subject.path(bundled), read_file(Foreign::original(other, bundled)));
  subject.move("stripped.dylib", "subject.dylib");
  subject.name();
  expect_only_a_start(subject, "subject.dylib");
  EXPECT_THAT(subject.functions("hidden_leaf"), StartsWith("subject.dylib+0x"));
  EXPECT_EQ(subject.binary().coverage, Coverage::kStripped);
}

// In memory, the tables are where their segment's address says. Here that is a page further than in the file.
TEST_P(MachO, ALoadedImageHasTheSymbolsOfItsFile) {
  constexpr uint64_t kGap = 0x4000;
  const symbols::MappedFile file = symbols::MappedFile::open(Foreign::original(GetParam(), "subject.dylib"));
  std::string image(file.bytes);
  struct {
    uint64_t address, size, offset;
  } tables{};
  const size_t fields = image.find("__LINKEDIT") + 16;
  image.copy(reinterpret_cast<char*>(&tables), sizeof tables, fields);
  tables.address += kGap;
  image.replace(fields, sizeof tables, reinterpret_cast<const char*>(&tables), sizeof tables);
  image.insert(tables.offset, tables.address - tables.offset, '\0');

  const auto list = [](const symbols::ObjectFile& object) {
    std::vector<std::tuple<std::string_view, uint64_t, uint64_t>> all;
    for (const auto& symbol : object.symbols()) all.emplace_back(symbol.name, symbol.range.start, symbol.range.end);
    return all;
  };
  const std::shared_ptr<symbols::ObjectFile> loaded = symbols::read_loaded_mach_o(image.data());
  ASSERT_NE(loaded, nullptr);
  EXPECT_EQ(loaded->build_id(), symbols::read_mach_o(file).at(0)->build_id());
  EXPECT_GT(list(*loaded).size(), 6U);
  EXPECT_EQ(list(*loaded), list(*symbols::read_mach_o(file).at(0)));
}

INSTANTIATE_TEST_SUITE_P(Processors, MachO, testing::Values("macos_arm64", "macos_x86_64"),
                         [](const auto& test) { return std::string(test.param); });

TEST(Arm64Elf, HasItsFunctionsAndStubsNamed) {
  for (const char* build : {"linux_arm64", "linux_arm64_guarded"}) {
    Foreign subject(build, "subject.so");
    subject.name();
    if (!symbols::has_llvm()) {
      EXPECT_EQ(subject.binary().coverage, Coverage::kNotLookedUp);
      EXPECT_THAT(subject.warnings(), ElementsAre(HasSubstr("no names for subject.so. `strobo symbolize` from")));
      continue;
    }
    expect_dwarf(subject);
    for (const std::string target : {"outside", "elsewhere"}) {
      EXPECT_EQ(subject.functions(target + "_stub"), target + "@plt");
      EXPECT_EQ(subject.functions(target + "_stub_end"), target + "@plt");
    }
  }
}

TEST(Arm64Elf, AMappingSymbolIsNoName) {
  if (!symbols::has_llvm()) GTEST_SKIP() << "ELF needs LLVM";
  Foreign subject("linux_arm64", "mapped.so");
  subject.name();
  EXPECT_THAT(subject.functions("hidden"), StartsWith("mapped.so+0x"));
  EXPECT_EQ(subject.functions("hidden_again"), subject.functions("hidden"));
}

TEST(Damage, ACutFileLendsNoFunctionItsNeighboursName) {
  const std::vector<std::array<std::string, 3>> cases = {{"dwarf", "subject.dll", "subject.dll"},
                                                         {"pdb", "subject.dll", "subject.dll"},
                                                         {"pdb", "subject.dll", "subject.pdb"},
                                                         {"macos_arm64", "subject.dylib", "subject.dylib"}};
  for (const auto& [build, program, damaged] : cases) {
    Foreign subject(build, program);
    const std::string whole = read_file(subject.path(damaged));
    for (size_t size = 1; size < whole.size(); size += whole.size() / 24) {
      write_file(subject.path(damaged), whole.substr(0, size));
      subject.name();
      EXPECT_THAT(subject.functions("hidden"), testing::AnyOf("", kHidden, StartsWith(program + "+0x")))
          << build << ' ' << damaged << ' ' << size;
    }
  }
}

TEST(Demangle, ReadsBothSchemesOfCppWithOrWithoutLlvm) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"?draw@?$Circle@H@shapes@@QEAAXXZ", kDraw, "()"},
      {"?parse@Reader@@AEBAHHN@Z", "Reader::parse", "(int, double)"},
      {"??1Reader@@UEAA@XZ", "Reader::~Reader", "()"},
      {"??RLess@@QEBA_NH@Z", "Less::operator()", "(int)"},
      {"?nonsense", "?nonsense", ""},
      {"_Z3maxIiET_S0_S0_", "max<int>", "(int, int)"},
      {"_ZNK2ns1A3getIjEEPKT_PFviE", "ns::A::get<unsigned int>", "(void (*)(int))"},
      {"_ZN2nsltIiEEbT_S1_", "ns::operator< <int>", "(int, int)"},
      {"_Znwm", "operator new", "(unsigned long)"},
      {"_ZN12_GLOBAL__N_11fIiEEvv.cold", "(anonymous namespace)::f<int>", "()"},
      {"_ZThn8_N1A1fEv", "non-virtual thunk to A::f()", ""}};
  const auto squeezed = [](std::string text) { return std::erase(text, ' '), text; };  // The demanglers differ there.
  for (const auto& [symbol, name, parameters] : cases) {
    EXPECT_EQ(squeezed(symbols::demangle(symbol).name), squeezed(name));
    EXPECT_EQ(squeezed(symbols::demangle(symbol).parameters), squeezed(parameters)) << symbol;
  }
}

TEST(Privacy, TakesWindowsFoldersOutOfNames) {
  EXPECT_EQ(symbols::without_folders("sort<`lambda at C:\\Users\\me\\main.cpp:3:9'>"),
            "sort<`lambda at main.cpp:3:9'>");
}

}  // namespace
}  // namespace strobo::test
