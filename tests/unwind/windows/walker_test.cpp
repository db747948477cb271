// Walks of this process on Windows, against RtlVirtualUnwind and a record of the calls and returns that ran.
#include <gtest/gtest.h>
#include <windows.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "unwind/owned_walker.h"
#include "unwind/transfer.h"

namespace strobo::unwind {
namespace {

// Nothing is read in place, and the stack is a copy.
class ThisProcess final : public AddressSpace {
 public:
  // Modules are noted beforehand, since a step may come while the loader's lock is held.
  void add(HMODULE handle) {
    const auto base = reinterpret_cast<uint64_t>(handle);
    const auto* headers =
        reinterpret_cast<IMAGE_NT_HEADERS*>(base + reinterpret_cast<IMAGE_DOS_HEADER*>(base)->e_lfanew);
    const IMAGE_OPTIONAL_HEADER& header = headers->OptionalHeader;
    const auto [pdata, size] = header.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXCEPTION];
    modules_.push_back({.id = static_cast<uint32_t>(modules_.size() + 1),
                        .code = {base + header.BaseOfCode, base + header.BaseOfCode + header.SizeOfCode},
                        .tables = {base, base + header.SizeOfImage},
                        .format = &kPeTables,
                        .base = base,
                        .index = {base + pdata, base + pdata + size}});
  }

  ThisProcess() {
    for (const char* name : {"ntdll", "kernel32", "kernelbase", "msvcrt"}) add(GetModuleHandleA(name));
    add(GetModuleHandleA(nullptr));
  }

  size_t read(uint64_t address, void* out, size_t size) override {
    MEMORY_BASIC_INFORMATION region{};
    if (VirtualQuery(reinterpret_cast<void*>(address), &region, sizeof region) == 0) return 0;
    if (region.State != MEM_COMMIT || (region.Protect & (PAGE_NOACCESS | PAGE_GUARD)) != 0) return 0;
    size = std::min<size_t>(size, reinterpret_cast<uint64_t>(region.BaseAddress) + region.RegionSize - address);
    std::memcpy(out, reinterpret_cast<const void*>(address), size);
    return size;
  }

  size_t read_stack(uint64_t address, void* out, size_t size) override {
    if (address - copied_from_ >= copy_.size()) return read(address, out, copy_.empty() ? size : 0);
    size = std::min(size, copy_.size() - (address - copied_from_));
    std::memcpy(out, &copy_[address - copied_from_], size);
    return size;
  }

  void copy_stack(uint64_t sp) {
    copy_.resize(1 << 16);
    copy_.resize(read(copied_from_ = sp, copy_.data(), copy_.size()));
  }

  bool find_module(uint64_t address, ModuleTables& module) override {
    const auto found = std::ranges::find_if(modules_, [&](const auto& one) { return one.tables.contains(address); });
    if (found != modules_.end()) module = *found;
    return found != modules_.end();
  }

  bool still_loaded(uint32_t /*id*/) override { return true; }

  void find_registered(uint64_t address, ModuleTables& tables) override {
    DWORD64 base = 0;
    const auto entry = reinterpret_cast<uint64_t>(RtlLookupFunctionEntry(address, &base, nullptr));
    if (entry != 0) tables = {.format = &kPeTables, .base = base, .index = {entry, entry + sizeof(RUNTIME_FUNCTION)}};
  }

 private:
  std::vector<ModuleTables> modules_;
  std::vector<char> copy_;
  uint64_t copied_from_ = 0;
};

Registers registers_of(const CONTEXT& c) {
  Registers registers;
  registers.values = {c.Rax, c.Rdx, c.Rcx, c.Rbx, c.Rsi, c.Rdi, c.Rbp, c.Rsp, c.R8,
                      c.R9,  c.R10, c.R11, c.R12, c.R13, c.R14, c.R15, c.Rip};
  registers.known = Registers::kAll;
  return registers;
}

// As Walk::frames. A function without an entry is taken for a leaf.
Addresses ask_windows(CONTEXT context) {
  Addresses frames;
  while (context.Rip != 0 && frames.size() < 200) {
    DWORD64 base = 0, frame = 0;
    void* handler_data = nullptr;
    RUNTIME_FUNCTION* entry = RtlLookupFunctionEntry(context.Rip, &base, nullptr);
    if (entry == nullptr && !frames.empty()) return {};
    frames.insert(frames.begin(), frames.empty() ? context.Rip : context.Rip - 1);
    if (entry != nullptr) {
      RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context.Rip, entry, &context, &handler_data, &frame, nullptr);
    } else {
      context.Rip = load_word(context.Rsp);
      context.Rsp += 8;
    }
  }
  return frames;
}

std::function<void(CONTEXT&)> on_exception;

class Windows : public testing::Test {
 protected:
  ~Windows() override { RemoveVectoredExceptionHandler(handler_); }

  // Empty unless it is whole.
  Addresses walk(const CONTEXT& context) {
    const Walk walk = walker_.walk({.registers = registers_of(context)}, process_);
    return walk.end == WalkEnd::kRoot ? addresses_of(walk) : Addresses{};
  }

  [[gnu::noinline]] void expect_whole_here(size_t least_frames) {
    CONTEXT context;
    RtlCaptureContext(&context);
    const Addresses frames = walk(context);
    EXPECT_GE(frames.size(), least_frames);
    EXPECT_EQ(frames, ask_windows(context));
  }

  // The record is the judge. Wine's own answer differs from it at a few steps in optimised code.
  template <typename Function>
  void step_through(Function function, size_t least_steps) {
    on_exception = [this](CONTEXT& context) { take_step(context); };
    last_pc_ = steps_ = wrong_ = asked_ = agreed_ = 0;
    start();
    function();
    stop();
    EXPECT_GE(steps_, least_steps);
    EXPECT_EQ(wrong_, 0U) << "first at " << std::hex << first_wrong_;
    EXPECT_GE(agreed_, asked_ * 95 / 100);
    EXPECT_GE(asked_, steps_ / 3);
  }

  ThisProcess process_;

 private:
  [[gnu::naked]] static void start() { asm("int3; ret"); }
  [[gnu::naked]] static void stop() { asm("ret"); }

  void take_step(CONTEXT& context) {
    constexpr DWORD kTrapFlag = 0x100;
    context.EFlags &= ~kTrapFlag;
    if (context.Rip == reinterpret_cast<uint64_t>(&stop)) return;
    context.EFlags |= kTrapFlag;
    if (last_pc_ == 0) {
      context.Rip = reinterpret_cast<uint64_t>(&start) + 1;
      expected_ = ask_windows(context);
    } else {
      const Transfer transfer = transfer_by(last_pc_, last_sp_, registers_of(context));
      if (transfer.kind == Transfer::kReturn) expected_.pop_back();
      if (transfer.kind == Transfer::kCall) expected_.insert(expected_.end() - 1, transfer.return_address - 1);
      expected_.back() = context.Rip;
    }
    last_pc_ = context.Rip;
    last_sp_ = context.Rsp;
    ++steps_;
    if (walk(context) != expected_ && wrong_++ == 0) first_wrong_ = context.Rip;
    if (DWORD64 base = 0; RtlLookupFunctionEntry(context.Rip, &base, nullptr) == nullptr) return;
    ++asked_;
    agreed_ += ask_windows(context) == expected_ ? 1 : 0;
  }

  void* handler_ = AddVectoredExceptionHandler(1, [](EXCEPTION_POINTERS* exception) -> LONG {
    // GoogleTest reports a failure to a debugger by an exception.
    if (exception->ExceptionRecord->ExceptionCode == DBG_PRINTEXCEPTION_C) return EXCEPTION_CONTINUE_SEARCH;
    on_exception(*exception->ContextRecord);
    return EXCEPTION_CONTINUE_EXECUTION;
  });
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
  OwnedWalker walker_{*cache_};
  Addresses expected_;
  uint64_t last_pc_ = 0, last_sp_ = 0, first_wrong_ = 0;
  size_t steps_ = 0, wrong_ = 0, asked_ = 0, agreed_ = 0;
};

[[gnu::noinline]] void callback() { asm volatile(""); }

class Builds : public Windows, public testing::WithParamInterface<std::string> {
 protected:
  using Run = void(int, void (*)());

  void SetUp() override {
    if (library_ == nullptr) GTEST_SKIP() << "The compiler for this build is not installed.";
    process_.add(library_);
    run_ = reinterpret_cast<Run*>(reinterpret_cast<void*>(GetProcAddress(library_, "run")));
    run_(0, callback);  // The stack grows now, and not in the middle of a step.
  }
  ~Builds() override { FreeLibrary(library_); }

  HMODULE library_ = LoadLibraryA((STROBO_IMAGE_DIR "/" + GetParam() + ".dll").c_str());
  Run* run_ = nullptr;
};

TEST_P(Builds, AreWholeAtEveryInstruction) {
  step_through([&] { run_(0, callback); }, 800);
  step_through([&] { run_(1, callback); }, 100);
}

TEST_P(Builds, UnloadedSinceTheCopyCutTheStack) {
  CONTEXT copied{};
  on_exception = [&](CONTEXT& context) {
    context.Rip += 2;
    copied = context;
    process_.copy_stack(context.Rsp);
  };
  run_(1, [] { asm volatile("ud2"); });
  const auto other_cache = std::make_unique<RuleCache>();
  EXPECT_EQ(OwnedWalker(*other_cache).walk({.registers = registers_of(copied)}, process_).end, WalkEnd::kRoot);
  FreeLibrary(std::exchange(library_, nullptr));
  EXPECT_EQ(walk(copied), Addresses{});
}

INSTANTIATE_TEST_SUITE_P(Windows, Builds, testing::Values("gcc_o0", "gcc_o2", "clang_o0", "clang_o2"),
                         [](const auto& build) { return build.param; });

TEST_F(Windows, TheSystemsLibrariesAreWholeAtEveryInstruction) {
  std::array values = {5, 3, 9, 1, 7};
  const auto compare = [](const void* a, const void* b) {
    return *static_cast<const int*>(a) - *static_cast<const int*>(b);
  };
  std::array<wchar_t, 64> text{};
  step_through(
      [&] {
        qsort(values.data(), values.size(), sizeof(int), compare);
        GetEnvironmentVariableW(L"OS", text.data(), text.size());
      },
      500);
}

TEST_F(Windows, ThreadsAndFibersHaveRoots) {
  static std::function<void()> work;
  work = [&] {
    expect_whole_here(3);
    static void* home;
    home = ConvertThreadToFiber(nullptr);
    work = [&] {
      expect_whole_here(3);
      SwitchToFiber(home);
    };
    void* fiber = CreateFiber(0, [](void*) { work(); }, nullptr);
    SwitchToFiber(fiber);
    DeleteFiber(fiber);
  };
  HANDLE thread =
      CreateThread(nullptr, 0, [](void*) -> DWORD { return std::function(work)(), 0; }, nullptr, 0, nullptr);
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}

TEST_F(Windows, ASuspendedThreadIsWholeFromACopy) {
  static std::atomic<bool> has_started;
  HANDLE release = CreateEventA(nullptr, TRUE, FALSE, nullptr);
  const auto wait = [](void* event) -> DWORD {
    has_started = true;
    return WaitForSingleObject(event, INFINITE) + 1;
  };
  HANDLE thread = CreateThread(nullptr, 0, wait, release, 0, nullptr);
  while (!has_started) SwitchToThread();
  CONTEXT context{};
  Addresses expected;
  while (expected.size() < 6) {  // Until it is in the system call.
    context.ContextFlags = CONTEXT_FULL;
    SuspendThread(thread);
    GetThreadContext(thread, &context);
    process_.copy_stack(context.Rsp);
    expected = ask_windows(context);
    ResumeThread(thread);
  }
  SetEvent(release);
  WaitForSingleObject(thread, INFINITE);
  EXPECT_EQ(walk(context), expected);
  for (HANDLE handle : {thread, release}) CloseHandle(handle);
}

TEST_F(Windows, AHandlerLeadsToTheFaultingInstruction) {
  Addresses in_handler, at_fault;
  on_exception = [&](CONTEXT& fault) {
    at_fault = ask_windows(fault);
    fault.Rip += 2;
    CONTEXT context;
    RtlCaptureContext(&context);
    in_handler = walk(context);
  };
  asm volatile("ud2" : : : "memory");
  ASSERT_GT(at_fault.size(), 3U);
  ASSERT_GT(in_handler.size(), at_fault.size() + 1);
  in_handler.resize(at_fault.size());
  EXPECT_EQ(in_handler, at_fault);
}

// Only the prologue, far from the call, and the tables tell the two versions apart.
TEST_F(Windows, RegisteredCodeMayBeReplaced) {
  auto* const memory = static_cast<uint8_t*>(VirtualAlloc(nullptr, 4096, MEM_COMMIT, PAGE_EXECUTE_READWRITE));
  for (const uint8_t size : {40, 72}) {
    std::fill_n(memory, 256, 0x90);
    std::ranges::copy(std::array<uint8_t, 4>{0x48, 0x83, 0xec, size}, memory);
    std::ranges::copy(std::array<uint8_t, 2>{0xff, 0xd1}, memory + 100);
    std::ranges::copy(std::array<uint8_t, 5>{0x48, 0x83, 0xc4, size, 0xc3}, memory + 200);
    std::ranges::copy(std::array<uint8_t, 6>{1, 4, 1, 0, 4, static_cast<uint8_t>((size - 8) * 2 + 2)}, memory + 256);
    RUNTIME_FUNCTION entry{0, 205, 256};
    ASSERT_TRUE(RtlAddFunctionTable(&entry, 1, reinterpret_cast<DWORD64>(memory)));
    step_through([&] { reinterpret_cast<void (*)(void (*)())>(memory)(callback); }, 190);
    RtlDeleteFunctionTable(&entry);
  }
  VirtualFree(memory, 0, MEM_RELEASE);
}

}  // namespace
}  // namespace strobo::unwind
