#include "platform/library_thread.h"

#include <cwchar>
#include <utility>

#include "platform/clock.h"
#include "platform/compiler.h"
#include "platform/windows/loader.h"
#include "platform/windows/nt.h"
#include "platform/windows/own_threads.h"
#include "platform/windows/wide_text.h"

namespace strobo::platform {
namespace {

// Wine can crash if the process exits while one of its threads is ending. So an end is awaited, for this long.
constexpr DWORD kPatienceMs = 100;

// A handle to the thread that began to end last, which itself waits for the one before. Whoever takes it out closes it.
std::atomic<HANDLE> latest_to_end{nullptr};
std::atomic<bool> is_exiting{false};  // Set before the exit takes that handle, and read after a thread has put its own.

void await_latest_end(OwnedHandle successor) {
  const OwnedHandle earlier(latest_to_end.exchange(successor.release()));
  if (earlier && !holds_loader_lock()) WaitForSingleObject(earlier.get(), kPatienceMs);
}

DWORD WINAPI library_thread_main(void* self) {
  LibraryThread::entry(self);
  await_latest_end(open_own_thread(own_thread_id(), SYNCHRONIZE));
  if (is_exiting.load()) Sleep(10 * kPatienceMs);  // The exit ends a sleeping thread safely.
  return 0;
}

void name_own_thread(const char* name) {
  std::array wide = widen<32>(name);
  const auto size = static_cast<USHORT>(std::wcslen(wide.data()) * sizeof(wchar_t));
  const nt::Text text{size, size, wide.data()};
  NtSetInformationThread(GetCurrentThread(), nt::kThreadName, &text, sizeof text);
}

// False, with none left open, if one cannot be copied.
bool copy_handles(std::span<intptr_t> handles) {
  for (size_t index = 0; index < handles.size(); ++index) {
    HANDLE copy = nullptr;
    if (DuplicateHandle(GetCurrentProcess(), handle_of(handles[index]), GetCurrentProcess(), &copy, 0, FALSE,
                        DUPLICATE_SAME_ACCESS) == 0) {
      for (const intptr_t earlier : handles.first(index)) CloseHandle(handle_of(earlier));
      return false;
    }
    handles[index] = number_of(copy);
  }
  return true;
}

enum class Owner : uint8_t { kUnknown, kProgram, kLibrary };
STROBO_THREAD_LOCAL PerThread<Owner> owner;

}  // namespace

// By where it starts, since the DLLs hear of a thread before that.
bool is_library_thread() {
  if (*owner == Owner::kUnknown) {
    nt::ThreadStart start{};
    nt::ask(GetCurrentThread(), start);
    *owner = start.function == reinterpret_cast<void*>(library_thread_main) ? Owner::kLibrary : Owner::kProgram;
  }
  return *owner == Owner::kLibrary;
}

void await_ending_threads() {
  is_exiting.store(true);
  await_latest_end({});
}

void* LibraryThread::entry(void* self) {
  auto& thread = *static_cast<LibraryThread*>(self);
  const Main main = thread.main_;
  void* argument = thread.argument_;
  HANDLE done = handle_of(thread.done_);
  name_own_thread(thread.name_);
  thread.id_.store(own_thread_id());
  wake_all(thread.id_);
  main(argument, done != nullptr);
  if (done != nullptr) SetEvent(done);
  return nullptr;
}

// A thread needs the loader's lock both to start and to end. So none is started under it, and join() waits for an
// event, and only briefly for the thread.
bool LibraryThread::start(Main main, void* argument) {
  constexpr size_t kStackSize = 1 << 20;
  if (holds_loader_lock() || RtlDllShutdownInProgress() != 0) return false;
  // Not before, since only one copy of the library can have the hook, and it should be the one that works.
  if (static std::atomic<bool> is_first{true}; is_first.exchange(false)) watch_exit();
  OwnedHandle done(role_ == Role::kApart ? CreateEventW(nullptr, TRUE, FALSE, nullptr) : nullptr);
  if ((role_ == Role::kApart && !done) || !copy_handles(passed_)) return false;
  main_ = main;
  argument_ = argument;
  id_.store(0);
  done_ = number_of(done.get());
  OwnedHandle thread(
      CreateThread(nullptr, kStackSize, library_thread_main, this, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
  if (!thread) {
    for (const intptr_t copy : passed_) CloseHandle(handle_of(copy));
    return false;
  }
  if (done) {
    handle_ = number_of(thread.release());
    done.release();
  }
  while (id_.load() == 0) wait_while(id_, 0, kNever);
  return true;
}

void LibraryThread::join() {
  if (handle_ == 0) return;
  const OwnedHandle thread(handle_of(static_cast<intptr_t>(std::exchange(handle_, 0)))), done(handle_of(done_));
  if (RtlDllShutdownInProgress() != 0) return;
  WaitForSingleObject(done.get(), INFINITE);
  // The exit awaits it too, but only if this copy of the library has the hook.
  if (!holds_loader_lock()) WaitForSingleObject(thread.get(), kPatienceMs);
}

// Windows has no signals to hold back, and cancels no thread. Strobo leaves `errno` alone, but not the last error.
SignalChoice program_signal_choice() { return 0; }
SignalsAsChosen::SignalsAsChosen(SignalChoice choice) : before_(choice) {}
SignalsAsChosen::~SignalsAsChosen() = default;

Uncancelled::Uncancelled() : error_(static_cast<int>(GetLastError())) {}
Uncancelled::~Uncancelled() { SetLastError(static_cast<DWORD>(error_)); }

Undisturbed::Undisturbed() : added_(0) {}
Undisturbed::~Undisturbed() = default;

}  // namespace strobo::platform
