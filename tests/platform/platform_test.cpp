#include <dlfcn.h>
#include <elf.h>
#include <gtest/gtest.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "c_library.h"
#include "platform/linux/kernel_version.h"
#include "platform/linux/preload.h"
#include "platform/memory.h"
#include "platform/modules.h"
#include "platform/program_file.h"
#include "platform/thread_inspector.h"
#include "support/files.h"
#include "support/wait.h"

namespace strobo::platform {
namespace {

namespace fs = std::filesystem;

std::string executable(const test::TempDir& folder, const std::string& name, const std::string& content) {
  test::write_file(folder / name, content);
  fs::permissions(folder / name, fs::perms::owner_all);
  return folder / name;
}

TEST(Memory, AReadStopsWhereMemoryEnds) {
  const size_t page = page_size();
  auto* pages = static_cast<char*>(reserve_pages(2 * page));
  pages[page - 1] = 'z';
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  std::array<char, 8> out{};
  EXPECT_EQ(read_memory(reinterpret_cast<uint64_t>(pages) + page - 3, out.data(), out.size()), 3);
  EXPECT_EQ(out[2], 'z');
  EXPECT_EQ(read_memory(0, out.data(), out.size()), 0);
}

TEST(Memory, FollowsTheKernelsPageSize) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  ASSERT_EQ(page_size(), page);
  auto* pages = static_cast<char*>(reserve_pages(2 * page + kPageSize));
  const auto start = reinterpret_cast<uint64_t>(pages);
  ASSERT_EQ(start % page, 0);
  std::fill_n(pages, 2 * page + kPageSize, 'z');
  discard_pages(start + 1, start + 2 * page + kPageSize - 1);
  EXPECT_EQ((std::string{pages[page - 1], pages[page], pages[2 * page - 1], pages[2 * page]}),
            std::string("z\0\0z", 4));
  char byte = 0;
  EXPECT_FALSE(read_value(start - 1, byte));
  release_pages(pages, 2 * page + kPageSize);
  EXPECT_FALSE(read_value(start, byte));
}

TEST(KernelVersion, KnowsThoseThatAClockCanHang) {
  for (const char* release : {"6.16.8+deb14-amd64", "6.17.1-300.fc43.x86_64", "6.17.0-5-generic", "6.17-rc7"}) {
    EXPECT_TRUE(hangs_when_a_clock_stops_itself(kernel_version(release))) << release;
  }
  for (const char* release : {"5.16.0", "6.1.170", "6.15.4-200.fc42.x86_64", "6.18.0", "7.3.0"}) {
    EXPECT_FALSE(hangs_when_a_clock_stops_itself(kernel_version(release))) << release;
  }
}

TEST(ThreadInspector, SeesWhereAParkedThreadWaits) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  std::atomic<ThreadId> id{0};
  std::atomic<uint64_t> frame{0};
  const std::jthread parked([&] {
    pthread_setname_np(pthread_self(), "a) R (b");
    frame = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
    id = own_thread_id();
    char byte = 0;
    EXPECT_EQ(read(ends[0], &byte, 1), 0);
  });
  ThreadInspector inspector;
  EXPECT_TRUE(inspector.open(true));
  Observation seen;
  EXPECT_TRUE(
      test::wait_until([&] { return id != 0 && std::string((seen = inspector.observe(id)).cause.data()) == "read"; }));
  EXPECT_LT(frame - seen.sp, 16 * kPageSize);
  EXPECT_TRUE(has_module_at(seen.pc));
  EXPECT_EQ(inspector.name(id).value_or(ThreadName{}).view(), "a) R (b");
  close(ends[1]);
}

TEST(Modules, DescribesThisProgram) {
  find_permanent_modules();
  ModuleScratch scratch{};
  LoadedModule module;
  const auto address = reinterpret_cast<uint64_t>(&executable);
  ASSERT_TRUE(describe_module(address, scratch, module));
  EXPECT_EQ(module.path, fs::read_symlink("/proc/self/exe").string());
  EXPECT_TRUE(module.permanent && address >= module.code_start && address < module.code_end);
  EXPECT_TRUE(module_has_note(address, "GNU"));
  EXPECT_FALSE(module_has_note(address, "Go"));
}

TEST(Modules, TakesNothingElseForTheLoader) {
  find_permanent_modules();
  const uint64_t loader = getauxval(AT_BASE), vdso = getauxval(AT_SYSINFO_EHDR);
  ModuleScratch scratch{};
  LoadedModule module;
  ASSERT_TRUE(describe_module(loader, scratch, module));
  for (uint64_t page = loader; page < module.end; page += page_size()) {
    char byte = 0;
    EXPECT_TRUE(page != vdso && read_value(page, byte)) << page - loader;
  }
  ASSERT_TRUE(describe_module(vdso, scratch, module));
  EXPECT_EQ(module.path, "[vdso]");
}

// Whether it is found, once the two ways agree.
bool find_both_ways(const void* code) {
  const auto address = reinterpret_cast<uint64_t>(code);
  LoadedObject listed, known;
  const bool is_found = find_listed_object(address, getauxval(AT_SYSINFO_EHDR), listed);
  EXPECT_EQ(is_found, find_object(address, getauxval(AT_SYSINFO_EHDR), known));
  EXPECT_TRUE(!is_found || (listed.bias == known.bias && listed.table_index == known.table_index));
  return is_found;
}

void* open_plugin(const char* path, const void*& code) {
  void* plugin = dlopen(path, RTLD_NOW);
  code = dlsym(plugin, "call_from_plugin");
  return plugin;
}

TEST(ObjectList, AgreesWithTheLoaderAsLibrariesComeAndGo) {
  const int on_stack = 0;
  EXPECT_TRUE(find_both_ways(reinterpret_cast<void*>(&executable)) && find_both_ways(dlsym(RTLD_DEFAULT, "qsort")));
  find_both_ways(reinterpret_cast<void*>(getauxval(AT_SYSINFO_EHDR)));
  const test::TempDir folder;
  const std::string copy = executable(folder, "copy.so", test::read_file(PLUGIN));
  for (int round = 0; round < 3; ++round) {
    EXPECT_FALSE(find_both_ways(&on_stack));
    const void *first_code = nullptr, *second_code = nullptr;
    void* first = open_plugin(PLUGIN, first_code);
    EXPECT_TRUE(find_both_ways(first_code));
    void* second = open_plugin(copy.c_str(), second_code);
    EXPECT_TRUE(find_both_ways(second_code));
    dlclose(round % 2 == 0 ? first : second);
    EXPECT_NE(find_both_ways(first_code), find_both_ways(second_code));
    dlclose(round % 2 == 0 ? second : first);
    EXPECT_FALSE(find_both_ways(first_code) || find_both_ways(second_code));
  }
}

TEST(ObjectList, NeverLosesALibraryWhileAnotherThreadChangesTheList) {
  std::atomic<int> rounds{0};
  const std::jthread loader([&] {
    const void* code = nullptr;
    for (; rounds < 200; ++rounds) {
      void* plugin = open_plugin(PLUGIN, code);
      EXPECT_TRUE(find_both_ways(code));
      dlclose(plugin);
    }
  });
  const void* libc = dlsym(RTLD_DEFAULT, "qsort");
  while (rounds < 200) ASSERT_TRUE(find_both_ways(libc) && !find_both_ways(&rounds));
}

bool is_listed(const void* address) {
  LoadedObject object;
  return find_listed_object(reinterpret_cast<uint64_t>(address), getauxval(AT_SYSINFO_EHDR), object);
}

// Two libraries at the end of the list. A test hides one from a walk, as if it had been unloaded for just that long.
class ReloadedLibrary : public testing::Test {
 protected:
  ~ReloadedLibrary() override {
    dlclose(last_);
    dlclose(before_last_);
  }

  // How many questions it takes to find `code`, up to 1,000.
  static int questions_to_find(const void* code) {
    int count = 1;
    while (count < 1000 && !is_listed(code)) ++count;
    return count;
  }

  test::TempDir folder_;
  const void *before_last_code_ = nullptr, *last_code_ = nullptr;
  link_map* before_last_ = static_cast<link_map*>(open_plugin(PLUGIN, before_last_code_));
  link_map* last_ =
      static_cast<link_map*>(open_plugin(executable(folder_, "copy.so", test::read_file(PLUGIN)).c_str(), last_code_));
};

TEST_F(ReloadedLibrary, IsFoundAtOnceAfterAWalkThatCouldNotReadIt) {
  auto* header = reinterpret_cast<void*>(last_->l_addr);
  ASSERT_EQ(mprotect(header, page_size(), PROT_NONE), 0);
  EXPECT_EQ(questions_to_find(last_code_), 1000);
  ASSERT_EQ(mprotect(header, page_size(), PROT_READ | PROT_EXEC), 0);
  EXPECT_EQ(questions_to_find(last_code_), 1);
}

TEST_F(ReloadedLibrary, HidesOneThatWasLoadedMeanwhileOnlyBriefly) {
  link_map* earlier = before_last_->l_prev;
  earlier->l_next = last_;
  last_->l_prev = earlier;
  EXPECT_EQ(questions_to_find(before_last_code_), 1000);
  earlier->l_next = before_last_;
  last_->l_prev = before_last_;
  EXPECT_LE(questions_to_find(before_last_code_), 128);
}

TEST(ProgramFile, TellsWhatWouldNotLoadTheAgent) {
  const test::TempDir folder;
  const std::string shell = test::read_file("/bin/sh");
  const auto kind_with = [&](size_t offset, const std::string& bytes) {
    return inspect_program(
        executable(folder, "changed", std::string(shell).replace(offset, bytes.size(), bytes)).c_str());
  };
  EXPECT_EQ(inspect_program("/bin/sh"), ProgramKind::kLoadsAgent);
  EXPECT_EQ(kind_with(EI_CLASS, {ELFCLASS32}), ProgramKind::kForeign);
  EXPECT_EQ(kind_with(shell.find("ld-linux"), "ld-musl-"), ProgramKind::kForeign);
  EXPECT_EQ(kind_with(offsetof(Elf64_Ehdr, e_phnum), {1}), ProgramKind::kStatic);
  EXPECT_EQ(inspect_program(executable(folder, "script", "#! " + folder / "changed -x\n").c_str()),
            ProgramKind::kStatic);
  EXPECT_EQ(inspect_program(executable(folder, "crlf", "#!/bin/sh\r\n").c_str()), ProgramKind::kMissing);
  EXPECT_EQ(inspect_program(executable(folder, "loop", "#!" + folder / "loop").c_str()), ProgramKind::kLoadsAgent);
  EXPECT_EQ(inspect_program(folder.path().c_str()), ProgramKind::kNotExecutable);
}

TEST(ProgramFile, SearchesAsAShellDoes) {
  const test::TempDir first;
  const test::TempDir second;
  test::write_file(first / "tool", "");
  test::write_file(first / "data", "");
  const std::string tool = executable(second, "tool", "");
  const std::string folders = "/nowhere:" + first.path().string() + ":" + second.path().string();
  const auto search = [&](const char* name) {
    std::string buffer(search_buffer_size(name, folders.c_str()), '\0');
    return std::string(search_program(name, folders.c_str(), buffer));
  };
  EXPECT_EQ(search("tool"), tool);
  EXPECT_EQ(search("data"), first / "data");
  EXPECT_EQ(search("./tool"), "./tool");
  EXPECT_EQ(search("nothing"), "");
}

TEST(Preload, OtherLibrariesKeepTheirOrder) {
  const std::string_view list = " b.so:/opt/libstrobo-agent.so a.so::";
  std::array<char, 64> memory{};
  TextBuffer others(memory);
  add_other_libraries(others, list);
  EXPECT_TRUE(lists_agent(list));
  EXPECT_EQ(others.view(), "b.so:a.so");
  EXPECT_FALSE(lists_agent(others.view()));
}

}  // namespace
}  // namespace strobo::platform
