// The C library runs a timer's function on a thread of its own making, with every signal blocked.
#include <array>
#include <atomic>
#include <utility>

#include "agent/linux/libc.h"
#include "agent/linux/threads.h"

namespace strobo::agent {
namespace {

using Notify = void (*)(sigval);

// Each function gets a stand-in for good, so nothing need be kept for each timer. An entry is written once.
constexpr size_t kMostFunctions = 32;
constinit std::array<std::atomic<Notify>, kMostFunctions> functions{};

template <size_t Index>
void stand_in(sigval value) {
  begin_library_thread();
  functions[Index].load()(value);
}

template <size_t... Index>
Notify stand_in_for(Notify function, std::index_sequence<Index...> /*all*/) {
  static constexpr std::array<Notify, kMostFunctions> kStandIns{stand_in<Index>...};
  for (size_t index = 0; index < kMostFunctions; ++index) {
    Notify present = nullptr;
    if (functions[index].compare_exchange_strong(present, function) || present == function) return kStandIns[index];
  }
  return function;
}

}  // namespace

STROBO_INTERPOSE(int, timer_create, clockid_t clock, sigevent* event, timer_t* timer) {
  if (event == nullptr || event->sigev_notify != SIGEV_THREAD || !is_in_charge()) {
    return libc().timer_create(clock, event, timer);
  }
  sigevent changed = *event;
  changed.sigev_notify_function =
      stand_in_for(event->sigev_notify_function, std::make_index_sequence<kMostFunctions>());
  return libc().timer_create(clock, &changed, timer);
}

}  // namespace strobo::agent
