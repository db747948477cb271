// SIGNAL-SAFE from suspend() to resume().
#include "platform/suspension.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "platform/clock.h"
#include "platform/compiler.h"
#include "platform/memory.h"
#include "platform/text_buffer.h"
#include "platform/windows/loader.h"
#include "platform/windows/nt.h"
#include "platform/windows/own_threads.h"
#include "platform/windows/pe_image.h"
#include "platform/windows/registers.h"
#include "platform/windows/wide_text.h"

namespace strobo::platform {
namespace {

HANDLE as_handle(uintptr_t number) { return reinterpret_cast<HANDLE>(number); }

// Two copies of the library take each other's threads for the program's. If each suspended the other at once, both
// would stay so, and so all copies in a process share this word. It orders nothing.
enum class Turn : uint8_t { kFree, kTaken, kNoMore };
std::atomic<Turn> own_turn{Turn::kFree};
std::atomic<std::atomic<Turn>*> turn{&own_turn};

void share_turn() {
  static std::atomic<bool> is_done{false};
  if (is_done.exchange(true)) return;
  std::array<char, 48> name{};
  TextBuffer(name).add(R"(Local\strobo-turn-)").add(process_id());
  HANDLE section =
      CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, kPageSize, widen<48>(name.data()).data());
  void* memory = section != nullptr ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, kPageSize) : nullptr;
  if (memory != nullptr) turn.store(static_cast<std::atomic<Turn>*>(memory));
}

STROBO_THREAD_LOCAL PerThread<std::atomic<Turn>*> turn_held;

bool claim(std::atomic<Turn>& word, Turn claimed, int64_t patience) {
  for (const int64_t deadline = now() + patience;; SwitchToThread()) {
    Turn seen = Turn::kFree;
    if (word.compare_exchange_strong(seen, claimed)) return true;
    if (seen == Turn::kNoMore || now() > deadline) return false;
  }
}

bool take_turn() {
  *turn_held = turn.load();
  return !may_be_exiting() && claim(**turn_held, Turn::kTaken, 2 * kMillisecond);
}

void end_turn() { (*turn_held)->store(Turn::kFree); }

}  // namespace

void end_suspensions() {
  share_turn();
  claim(*turn.load(), Turn::kNoMore, kSecond);
}

bool ThreadHandle::open(ThreadId thread) {
  share_turn();
  OwnedHandle handle = open_own_thread(thread, THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION |
                                                   THREAD_SET_LIMITED_INFORMATION | THREAD_SET_INFORMATION);
  nt::ThreadBasics basics{};
  if (!handle || !nt::ask(handle.get(), basics)) return false;
  stack_note_ = basics.teb;
  handle_ = reinterpret_cast<uintptr_t>(handle.release());
  return true;
}

void ThreadHandle::close() { const OwnedHandle closed(as_handle(std::exchange(handle_, 0))); }

// Cycles cannot be turned into time, but they show the least bit of running.
std::optional<ThreadHandle::Reading> ThreadHandle::read() const {
  const std::optional<int64_t> cpu = is_open() ? cpu_time_of(as_handle(handle_)) : std::nullopt;
  if (!cpu) return std::nullopt;
  ULONG64 cycles = 0;
  return Reading{
      *cpu, QueryThreadCycleTime(as_handle(handle_), &cycles) != 0 ? std::optional<uint64_t>(cycles) : std::nullopt};
}

ThreadHandle::State ThreadHandle::state() const {
  nt::ThreadScheduling scheduling{};
  if (!nt::ask(as_handle(handle_), scheduling)) return State::kUnknown;
  return scheduling.state == nt::ThreadScheduling::kWaiting ? State::kWaiting : State::kOnOrWaitingForCore;
}

ThreadHandle::Suspension ThreadHandle::suspend() const {
  if (!take_turn()) return Suspension::kFailed;
  const DWORD earlier = SuspendThread(as_handle(handle_));
  if (earlier != static_cast<DWORD>(-1)) return earlier == 0 ? Suspension::kDone : Suspension::kWasSuspended;
  end_turn();
  return Suspension::kFailed;
}

// Windows would raise the priority of a thread that is resumed, as after any wait.
void ThreadHandle::resume() const {
  BOOL is_unboosted = TRUE;
  GetThreadPriorityBoost(as_handle(handle_), &is_unboosted);
  if (is_unboosted == FALSE) SetThreadPriorityBoost(as_handle(handle_), TRUE);
  ResumeThread(as_handle(handle_));
  if (is_unboosted == FALSE) SetThreadPriorityBoost(as_handle(handle_), FALSE);
  end_turn();
}

// SuspendThread only asks. This waits until the thread has stopped.
bool ThreadHandle::read_registers(std::span<uint64_t> values) const {
  CONTEXT context;
  context.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;  // NOLINT(misc-redundant-expression): both have one bit.
  if (GetThreadContext(as_handle(handle_), &context) == 0) return false;
  // Wine can give an address in its own Linux half, where nothing can be told.
  if (MEMORY_BASIC_INFORMATION pages{}; !nt::query_pages(context.Rip, pages) || pages.State != MEM_COMMIT) return false;
  std::ranges::copy(general_registers(context), values.begin());
  return true;
}

StackBounds ThreadHandle::stack_from(uint64_t sp) const {
  constexpr uint64_t kSmallStack = 128 << 10;
  // A new frame reaches into the guard page, or below it, before it is touched.
  MEMORY_BASIC_INFORMATION pages{};
  if (!nt::query_pages(sp, pages) || pages.State == MEM_FREE) return {};
  for (const void* stack = pages.AllocationBase; !nt::can_read(pages);) {
    sp = nt::end_of(pages);
    if (!nt::query_pages(sp, pages) || pages.AllocationBase != stack) return {};
  }
  if (nt::end_of(pages) - sp <= kSmallStack) return {sp, nt::end_of(pages)};

  // A stack that Windows does not know of may lie in a large heap.
  NT_TIB known{};
  read_value(stack_note_, known);
  const StackBounds bounds{reinterpret_cast<uint64_t>(known.StackLimit), reinterpret_cast<uint64_t>(known.StackBase)};
  return {sp, bounds.contains(sp) ? bounds.high : sp + kSmallStack};
}

// Each call is a short exported function that ends in `syscall; ret`.
std::optional<SystemCall> system_call_at(uint64_t pc) {
  constexpr uint64_t kLongestStub = 0x1f;
  for (const void* module : system_call_modules()) {
    const PeImage image(module);
    if (!image.contains(pc - 2) || std::memcmp(reinterpret_cast<const void*>(pc - 2), "\x0f\x05", 2) != 0) continue;
    std::string_view name = image.export_around(pc, kLongestStub);
    if (!name.starts_with("Nt") && !name.starts_with("Zw")) continue;
    name.remove_prefix(2);
    SystemCall call;
    TextBuffer(call.name).add(name);
    for (const std::string_view word : {"Wait", "Delay", "RemoveIoCompletion", "GetMessage"}) {
      call.only_waits |= name.find(word) != std::string_view::npos;
    }
    return call;
  }
  return std::nullopt;
}

void hurry_own_thread() { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_HIGHEST); }

int64_t timer_reach() { return kMillisecond; }

}  // namespace strobo::platform
