// How threads are suspended, and the stacks that only Windows has.
#include <future>

#include "library/checks.h"
#include "library/workloads.h"
#include "platform/windows/pe_image.h"
// After windows.h.
#include <aclapi.h>

namespace strobo::test {

FRAME void on_fiber(void* scheduler) {
  first_work();
  SwitchToFiber(scheduler);
}

FRAME void through_registered_code(const char* code) {
  reinterpret_cast<void (*)(void (*)())>(const_cast<char*>(code))([] { first_work(); });
}

FRAME void with_large_frames(int levels) {
  std::array<volatile char, 20'000> room;
  room[0] = 0;
  levels > 1 ? with_large_frames(levels - 1) : (void)first_work();
}

// Its new frame lies in the guard page, which it has not touched.
extern "C" void wait_in_guard_page(const std::atomic<bool>* done, void* stack_limit);
asm(R"(
  .text
  .globl wait_in_guard_page
  .def wait_in_guard_page; .scl 2; .type 32; .endef
  .seh_proc wait_in_guard_page
wait_in_guard_page:
  push %rbp
  .seh_pushreg %rbp
  mov %rsp, %rbp
  .seh_setframe %rbp, 0
  .seh_endprologue
  lea -64(%rdx), %rsp
1:
  cmpb $0, (%rcx)
  je 1b
  lea (%rbp), %rsp
  pop %rbp
  ret
  .seh_endproc
)");

namespace {

// Stands between strobo.dll and Windows, for good.
class Suspensions {
 public:
  static inline std::atomic<DWORD> watched{0};
  static inline std::atomic<int> asked{0}, outstanding{0}, refuse_one_in{0};

  explicit Suspensions(uint64_t thread) {
    watched = thread;
    asked = refuse_one_in = 0;
    platform::PeImage(GetModuleHandleW(L"strobo.dll")).for_each_import([](std::string_view name, void** slot) {
      if (name != "SuspendThread" && name != "ResumeThread") return;
      DWORD before = 0;
      VirtualProtect(static_cast<void*>(slot), sizeof *slot, PAGE_READWRITE, &before);
      *slot = reinterpret_cast<void*>(name == "SuspendThread" ? suspend : resume);
    });
  }

 private:
  static DWORD WINAPI suspend(HANDLE thread) {
    const int number = GetThreadId(thread) == watched ? ++asked : 0;
    if (number != 0 && refuse_one_in != 0 && number % refuse_one_in == 0) return static_cast<DWORD>(-1);
    const DWORD earlier = SuspendThread(thread);
    outstanding += earlier != static_cast<DWORD>(-1) ? 1 : 0;
    return earlier;
  }
  static DWORD WINAPI resume(HANDLE thread) {
    --outstanding;
    return ResumeThread(thread);
  }
};

TEST(Suspension, SparesAThreadThatHasNotRun) {
  const ParkedThread parked("parked");
  const Suspensions suspensions(parked.id());
  Profiler profiler;
  ASSERT_OK(profiler.start());
  stacks_once_waiting_in(profiler, "parked_here");
  const int at_first = Suspensions::asked;
  EXPECT_GT(at_first, 0);
  const Duration meanwhile = first_work(300ms);
  EXPECT_LE(Suspensions::asked, at_first + 1);
  EXPECT_GE(1e3 * weight_under(Saved(profiler).stacks("wall"), "parked_here"), meanwhile.count());
}

TEST(Suspension, ThatFailsSkipsOneSampleAndEveryOtherIsResumed) {
  const Suspensions suspensions(thread_id());
  Suspensions::refuse_one_in = 3;
  Profiler profiler({.threads = {"main"}});
  ASSERT_OK(profiler.start());
  const Duration measured = first_work(400ms);
  ASSERT_OK(profiler.stop());
  EXPECT_EQ(Suspensions::outstanding, 0);
  const Saved saved(profiler);
  EXPECT_TRUE(is_about(1e3 * weight_under(saved.stacks(), "first_work"), measured));
  EXPECT_GE(saved.info().number("/dropped/busy"), Suspensions::asked / 3);
}

TEST(Suspension, LeavesTheProgramsOwnInPlace) {
  const BusyThread busy("busy");
  const platform::OwnedHandle thread(OpenThread(THREAD_SUSPEND_RESUME, FALSE, busy.id()));
  ASSERT_EQ(SuspendThread(thread.get()), 0U);
  Profiler profiler;
  ASSERT_OK(profiler.start());
  stacks_once_waiting_in(profiler, "[blocked: suspended]");
  ASSERT_OK(profiler.stop());
  EXPECT_EQ(ResumeThread(thread.get()), 1U);
}

TEST(Suspension, AndAnnotationsKeepTheLastError) {
  Profiler profiler({.features = {"allocations", "fileio"}});
  ASSERT_OK(profiler.start());
  std::thread([] {
    SetLastError(1234);
    STROBO_LABEL("first of its thread");
    mark("with a stack", {.with_stack = true});
    const std::vector<char> picked(8 << 20);
    first_work();
    EXPECT_EQ(GetLastError(), 1234U);
  }).join();
}

void expect_whole(Profiler& profiler, const Names& order) {
  ASSERT_OK(profiler.stop());
  Names names = order;
  names.emplace_back("[cut stack]");
  EXPECT_THAT(orders_of(Saved(profiler).stacks(), order.back(), names), ElementsAre(order));
}

TEST(Stacks, OfFibersAreWhole) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  std::thread([] {
    void* fiber = CreateFiber(0, on_fiber, ConvertThreadToFiber(nullptr));
    EXPECT_OK(register_thread("scheduler"));
    SwitchToFiber(fiber);
    DeleteFiber(fiber);
  }).join();
  expect_whole(profiler, {"on_fiber", "first_work"});
}

TEST(Stacks, GoThroughCodeThatHasRegisteredItsTables) {
  // Its frame's size is in a register, so the code alone does not show it.
  // push rbx; mov ebx, 32; sub rsp, rbx; call rcx; add rsp, rbx; pop rbx; ret
  std::string code("\x53\xbb\x20\0\0\0\x48\x29\xdc\xff\xd1\x48\x01\xdc\x5b\xc3", 16);
  code.append("\x01\x09\x02\x00\x09\x32\x01\x30", 8);
  const char* start = generate(code);
  RUNTIME_FUNCTION function{0, 16, 16};
  ASSERT_TRUE(RtlAddFunctionTable(&function, 1, reinterpret_cast<DWORD64>(start)));
  Profiler profiler;
  ASSERT_OK(profiler.start());
  through_registered_code(start);
  expect_whole(profiler, {"main", "through_registered_code", "first_work"});
  RtlDeleteFunctionTable(&function);
}

TEST(Stacks, LargerThanTheFirstCopyAreWhole) {
  Profiler profiler;
  ASSERT_OK(profiler.start());
  with_large_frames(60);
  Names order(60, "with_large_frames");
  order.insert(order.begin(), "main");
  order.emplace_back("first_work");
  expect_whole(profiler, order);
}

TEST(Stacks, ThatReachIntoTheGuardPageLeaveItInPlace) {
  std::atomic<bool> done = false;
  std::atomic<uint64_t> id = 0;
  std::atomic<char*> guard = nullptr;
  std::thread thread([&] {
    // A page of the test's own, since Wine gives a thread all its stack at once.
    MEMORY_BASIC_INFORMATION pages{};
    char* limit = reinterpret_cast<char*>(reinterpret_cast<uint64_t>(&pages) / 4096 * 4096) - 16 * 4096;
    with_large_frames(5);
    DWORD before = 0;
    VirtualProtect(limit - 4096, 4096, PAGE_READWRITE | PAGE_GUARD, &before);
    guard = limit - 4096;
    id = thread_id();
    wait_in_guard_page(&done, limit);
    VirtualQuery(guard, &pages, sizeof pages);
    EXPECT_NE(pages.Protect & PAGE_GUARD, 0U);
    VirtualProtect(guard, 4096, before, &before);
  });
  EXPECT_TRUE(wait_until([&] { return id != 0; }));
  Profiler profiler({.threads = {std::to_string(id)}});
  EXPECT_OK(profiler.start());
  EXPECT_TRUE(comes_to_hold(profiler, "wait_in_guard_page"));
  expect_whole(profiler, {"wait_in_guard_page"});
  done = true;
  thread.join();
}

// A tick that comes late stands for several, so on a crowded machine only some are single.
TEST(States, AloneHaveTicksOf100UsWhenPrecise) {
  Profiler profiler({.interval = 100us, .mode = Mode::kStates, .threads = {"main"}, .features = {"precise"}});
  ASSERT_OK(profiler.start());
  STROBO_STATE(STROBO_STATE_IDLE);
  std::this_thread::sleep_for(500ms);
  ASSERT_OK(profiler.stop());
  const Json info = Saved(profiler).info();
  EXPECT_GT(info.number("/samples_on_time"), 0.8 * info.number("/samples"));
  EXPECT_LE(info.number("/rate_reached_hz"), 10'100);
  std::printf("%.0f ticks of 100 us among %.0f, at %.0f Hz\n", info.number("/samples_on_time"), info.number("/samples"),
              info.number("/rate_reached_hz"));
}

TEST(Control, HasAPipeThatOnlyTheUserCanOpen) {
  const TempDir folder;
  const std::string place = folder.path().string();
  const strobo_control_options options = {sizeof options, place.c_str()};
  ASSERT_OK(Status::of(strobo_control_listen, &options));
  const std::wstring name =
      LR"(\\.\pipe\strobo-)" + std::filesystem::directory_iterator(folder.path())->path().stem().native();
  const platform::OwnedHandle pipe(
      CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING, 0, nullptr));
  ACL* list = nullptr;
  void *descriptor = nullptr, *entry = nullptr;
  ASSERT_EQ(GetSecurityInfo(pipe.get(), SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, nullptr, nullptr, &list, nullptr,
                            &descriptor),
            0U);
  ASSERT_TRUE(list != nullptr && list->AceCount == 1 && GetAce(list, 0, &entry) != 0);
  std::array<TOKEN_USER, 16> user{};
  DWORD size = 0;
  HANDLE token = nullptr;
  ASSERT_TRUE(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) &&
              GetTokenInformation(token, TokenUser, user.data(), sizeof user, &size));
  EXPECT_TRUE(EqualSid(&static_cast<ACCESS_ALLOWED_ACE*>(entry)->SidStart, user[0].User.Sid));
  strobo_control_close();
}

size_t count_handles() {
  size_t count = 0;
  for (intptr_t number = 4; number < 1 << 14; number += 4) {
    DWORD flags = 0;
    count += GetHandleInformation(platform::handle_of(number), &flags) != 0 ? 1 : 0;
  }
  return count;
}

uint64_t committed_bytes() {
  uint64_t total = 0;
  MEMORY_BASIC_INFORMATION pages{};
  for (const char* at = nullptr; VirtualQuery(at, &pages, sizeof pages) != 0; at += pages.RegionSize) {
    total += pages.State == MEM_COMMIT && pages.Type == MEM_PRIVATE ? pages.RegionSize : 0;
  }
  return total;
}

TEST(Profiler, StartsAndStopsBesideThreadsThatComeAndGoLeakNothing) {
  const auto cycle = [](int count) {
    for (int round = 0; round < count; ++round) {
      Profiler profiler({.interval = 100us, .ring_bytes = 256 << 10});
      ASSERT_OK(profiler.start());
      on_thread("short", [] { mark("here"), spin(1ms); });
    }
  };
  cycle(20);
  const size_t handles = count_handles();
  const uint64_t bytes = committed_bytes();
  cycle(200);
  // The least leak in each run would pass these many times over.
  EXPECT_TRUE(
      wait_until([&] { return count_handles() <= handles + 20 && committed_bytes() <= bytes + (6 << 20); }, 10s))
      << handles << " handles became " << count_handles() << ", and " << bytes << " bytes " << committed_bytes();
}

TEST(Gather, JoinsRecordingsFromPipesAndGivesUpOnOneThatIsStuck) {
  Profiler child({.threads = {"child"}});
  Profiler profiler({.threads = {"main"}});
  ASSERT_OK(child.start());
  ASSERT_OK(profiler.start());
  on_thread("child", [] { second_work(); });
  first_work();
  const auto [healthy, its_writer] = make_pipe();
  const auto [stuck, silent_writer] = make_pipe();
  const Saved saved;
  std::promise<strobo_status> outcome;
  ASSERT_OK(profiler.gather(saved.path(), {stuck, healthy},
                            {.timeout = 3s, .done = [&](const Status& status) { outcome.set_value(status.code()); }}));
  EXPECT_TRUE(close_descriptor(healthy) && close_descriptor(stuck));
  EXPECT_OK(child.save_to_descriptor(its_writer));
  EXPECT_EQ(outcome.get_future().get(), STROBO_TIMEOUT);
  EXPECT_THAT(saved.works(), ElementsAre("first_work", "second_work"));
  EXPECT_FALSE(child.save_to_descriptor(silent_writer)) << "the gather should have closed its copy";
}

TEST(Saving, TakesUnicodeAndLongPaths) {
  const TempDir folder;
  const std::string path = folder / ("żółw 日本語 " + std::string(200, 'n') + ".strobo");
  Profiler profiler;
  ASSERT_OK(profiler.start());
  first_work();
  ASSERT_OK(profiler.save(path));
  EXPECT_EQ(std::filesystem::directory_iterator(folder.path())->path().filename(),
            L"żółw 日本語 " + std::wstring(200, L'n') + L".strobo");
}

}  // namespace
}  // namespace strobo::test
