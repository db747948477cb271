// wait_while and wake_all. WaitOnAddress would time out only at the system's tick, and takes a lock of its own.
// SIGNAL-SAFE: wake_all alone.
#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "platform/clock.h"
#include "platform/threads.h"
#include "platform/windows/loader.h"
#include "platform/windows/nt.h"

namespace strobo::platform {
namespace {

// A waiter claims one by `is_taken`, makes its handles if they are missing, and then stores `word`. A waker has changed
// its word before it looks at these, and every access is sequentially consistent: so one of the two sees the other.
struct Place {
  std::atomic<bool> is_taken{false};
  std::atomic<const void*> word{nullptr};
  std::array<HANDLE, 2> handles{};  // An event and a timer, which are never closed.
};
constinit std::array<Place, 256> places;
std::atomic<size_t> places_used{0};

// Before Windows 10 1803 there are only timers that keep to the tick.
HANDLE make_timer() {
  constexpr DWORD kHighResolution = 2;
  HANDLE timer = CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS);
  return timer != nullptr ? timer : CreateWaitableTimerExW(nullptr, nullptr, 0, TIMER_ALL_ACCESS);
}

Place* claim_place() {
  for (size_t index = 0; index < places.size(); ++index) {
    Place& place = places[index];
    if (place.is_taken.load(std::memory_order_relaxed) || place.is_taken.exchange(true)) continue;
    for (size_t used = places_used.load(); used <= index && !places_used.compare_exchange_weak(used, index + 1);) {
    }
    auto& [event, timer] = place.handles;
    if (event == nullptr) event = CreateEventW(nullptr, FALSE, FALSE, nullptr);
    if (timer == nullptr) timer = make_timer();
    if (event != nullptr && timer != nullptr) return &place;
    place.is_taken.store(false);
    break;
  }
  return nullptr;
}

void park(Place& place, const std::atomic<uint32_t>& word, uint32_t value, int64_t deadline) {
  place.word.store(&word);
  if (const int64_t left = deadline - now(); left > 0 && word.load() == value) {
    LARGE_INTEGER due{};
    due.QuadPart = -(left / 100 + 1);
    if (deadline != kNever) SetWaitableTimer(place.handles[1], &due, 0, nullptr, nullptr, FALSE);
    // The program may have closed handles that were not its own.
    if (WaitForMultipleObjects(deadline != kNever ? 2 : 1, place.handles.data(), FALSE, INFINITE) == WAIT_FAILED)
      Sleep(1);
  }
  place.word.store(nullptr);
  place.is_taken.store(false);
}

}  // namespace

void wait_while(const std::atomic<uint32_t>& word, uint32_t value, int64_t deadline) {
  if (word.load() != value) return;
  // ExitProcess has ended whoever was to change it. Windows' own locks do the same.
  if (deadline == kNever && RtlDllShutdownInProgress() != 0) TerminateProcess(GetCurrentProcess(), exit_code());
  const DWORD error = GetLastError();
  if (Place* place = claim_place()) {
    park(*place, word, value, deadline);
  } else {
    Sleep(1);
  }
  SetLastError(error);
}

void wake_all(std::atomic<uint32_t>& word) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (const Place& place : std::span(places).first(places_used.load())) {
    if (place.word.load() == &word) SetEvent(place.handles[0]);
  }
}

}  // namespace strobo::platform
