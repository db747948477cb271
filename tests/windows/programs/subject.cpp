// A program that knows nothing of Strobo. Its first argument says what it does.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "platform/windows/loader.h"
#include "platform/windows/unicode.h"
#include "support/windows/work.h"

#define KEPT extern "C" [[gnu::noipa]]

using strobo::platform::OwnedHandle;
using strobo::test::work_for;

constexpr int64_t kMillisecond = 1'000'000;

KEPT int64_t sixty() { return work_for(60 * kMillisecond); }
KEPT int64_t thirty() { return work_for(30 * kMillisecond); }
KEPT int64_t ten() { return work_for(10 * kMillisecond); }
KEPT void plain_work() { work_for(200 * kMillisecond); }
KEPT void sleeper() { Sleep(300); }

KEPT void thrower(int depth) {
  [[maybe_unused]] const std::string to_destroy(100, 'x');
  depth == 0 ? throw std::runtime_error("thrown") : thrower(depth - 1);
}

KEPT void catcher() try { thrower(5); } catch (const std::runtime_error&) {
  return;
}

KEPT void allocator() {
  std::map<int, std::string> texts;
  for (int i = 0; i < 200; ++i) texts[i * 7919 % 211] = std::to_string(i * 0.37) + std::string(i, 'x');
}

KEPT void sorter(size_t count) {
  auto* numbers = static_cast<int*>(_alloca(count * sizeof(int)));
  for (size_t i = 0; i < count; ++i) numbers[i] = static_cast<int>(i * 7919 % 1009);
  std::qsort(numbers, count, sizeof(int),
             [](const void* a, const void* b) { return *static_cast<const int*>(a) - *static_cast<const int*>(b); });
}

KEPT void large_frame() {
  std::array<volatile char, 300'000> room;
  room[0] = 0;
}

KEPT void loader(const char* name) {
  const HMODULE plugin = LoadLibraryA(name);
  const auto work = reinterpret_cast<void (*)()>(reinterpret_cast<void*>(GetProcAddress(plugin, "work")));
  if (work == nullptr) std::abort();
  work();
  FreeLibrary(plugin);
}

namespace {

void split() {
  std::array<int64_t, 3> spent{};
  for (int round = 0; round < 30; ++round) spent[0] += sixty(), spent[1] += thirty(), spent[2] += ten();
  std::printf("sixty %lld\nthirty %lld\nten %lld\n", spent[0], spent[1], spent[2]);
}

int64_t process_cpu() {
  FILETIME created{}, ended{}, kernel{}, user{};
  GetProcessTimes(GetCurrentProcess(), &created, &ended, &kernel, &user);
  return strobo::platform::to_ns(kernel) + strobo::platform::to_ns(user);
}

void busy() {
  for (size_t round = 0; round % 20 != 0 || process_cpu() < 6000 * kMillisecond; ++round) {
    allocator();
    sorter(100 + round % 2000);
    for (int i = 0; i < 10; ++i) catcher();
    for (int i = 0; i < 500; ++i) large_frame();
  }
}

// Each thread must make progress in every one of these periods.
void stress(int seconds) {
  constexpr int kPeriodSeconds = 10;
  constexpr auto kSteps =
      std::to_array<void (*)()>({allocator, catcher, [] { loader("first_plugin.dll"), loader("second_plugin.dll"); },
                                 [] { std::thread(allocator).join(); }});
  std::array<std::atomic<int64_t>, kSteps.size()> counts{};
  std::vector<std::jthread> threads;
  threads.reserve(kSteps.size());
  for (size_t index = 0; index < kSteps.size(); ++index) {
    threads.emplace_back([&, index](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++counts[index]) kSteps[index]();
    });
  }
  for (int passed = 0; passed < seconds; passed += kPeriodSeconds) {
    Sleep(kPeriodSeconds * 1000);
    if (std::ranges::any_of(counts, [](auto& count) { return count.exchange(0) == 0; }))
      TerminateProcess(GetCurrentProcess(), 9);
  }
}

void run_child(const std::wstring& arguments) {
  std::wstring line = L"subject.exe " + arguments;
  std::array<wchar_t, MAX_PATH> program{};
  GetModuleFileNameW(nullptr, program.data(), program.size());
  std::wstring environment(L"ONLY=this\0", 10);
  STARTUPINFOW start{.cb = sizeof start};
  PROCESS_INFORMATION child{};
  if (CreateProcessW(program.data(), line.data(), nullptr, nullptr, FALSE, CREATE_UNICODE_ENVIRONMENT,
                     environment.data(), nullptr, &start, &child) == 0) {
    std::abort();
  }
  WaitForSingleObject(child.hProcess, INFINITE);
}

// Another thread works while this one waits inside ExitProcess for the loader's lock.
void hold_up_exit() {
  static std::atomic<bool> is_locked;
  std::thread([] {
    CRITICAL_SECTION* lock = strobo::platform::process_lock(strobo::platform::kLoaderLockInPeb);
    EnterCriticalSection(lock);
    const std::atomic_ref count(lock->LockCount);
    const LONG without_waiters = count.load();
    for (int round = 0; round < 20; ++round) ten();
    is_locked = true;
    while (count.load() == without_waiters) Sleep(1);
    plain_work();
    LeaveCriticalSection(lock);
  }).detach();
  while (!is_locked) Sleep(1);
  ExitProcess(0);
}

}  // namespace

int wmain(int count, wchar_t** arguments) {  // NOLINT(readability-identifier-naming): the C library has named it.
  const std::wstring_view what = arguments[1];
  if (what == L"split") split();
  if (what == L"busy") busy();
  if (what == L"stress") stress(_wtoi(arguments[2]));
  if (what == L"work") plain_work(), sleeper();
  if (what == L"held-exit") hold_up_exit();
  if (what == L"parent") run_child(L"work");
  if (what == L"echo") {
    for (int i = 2; i < count; ++i) std::printf("[%s]\n", strobo::platform::to_utf8(arguments[i]).c_str());
    return 42;
  }
  if (what == L"last-thread") {
    std::thread(plain_work).detach();
    ExitThread(7);
  }
  if (what == L"terminate") {
    const OwnedHandle process(OpenProcess(PROCESS_TERMINATE, FALSE, _wtoi(arguments[2])));
    return TerminateProcess(process.get(), 77) != 0 ? 0 : 1;
  }
  if (what == L"serve") {
    if (count > 2 && LoadLibraryW(arguments[2]) == nullptr) std::abort();
    plain_work();
    std::printf("%lu\n", GetCurrentProcessId());
    std::fflush(stdout);
    for (const ULONGLONG end = GetTickCount64() + 120'000; GetTickCount64() < end; Sleep(20)) ten();
  }
  if (what == L"load") loader(strobo::platform::to_utf8(arguments[2]).c_str());
  return 0;
}
