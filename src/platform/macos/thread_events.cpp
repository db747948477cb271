// Word of the starts and ends of threads, and the start of Strobo's own.
#include <atomic>

#include "dialect.h"
#include "platform/hosting.h"
#include "platform/library_thread.h"
#include "platform/macos/libsystem.h"
#include "platform/macos/own_threads.h"

namespace strobo::platform {
namespace {

// The system tells of a new thread before it can say whose it is, so Strobo's go by this odd size. One of the program's
// that has it too is only found later.
constexpr size_t kOwnStackSize = 1136 << 10;

// Each is written once, before it is needed.
void (*thread_starts)() = nullptr;
pthread_introspection_hook_t earlier_hook = nullptr;
void (*thread_ends)() = nullptr;
pthread_key_t ended_key;

// The main thread of a forked child comes here too, before `malloc` works again.
void on_thread_event(unsigned event, pthread_t thread, void* address, size_t size) {
  constexpr unsigned kStart = 2;
  constexpr size_t kMostAddedToStack = 16 << 10;
  if (earlier_hook != nullptr) earlier_hook(event, thread, address, size);
  if (event == kStart && pthread_main_np() == 0 &&
      pthread_get_stacksize_np(thread) - kOwnStackSize >= kMostAddedToStack)
    thread_starts();
}

// The destructors of keys run in several rounds, and each round forgets the values.
void stay_ended(void* mark) { pthread_setspecific(ended_key, mark); }

// `exit` comes here too, while the thread has the program's exit handlers still to run. Only a thread's true end has
// turned cancellation off.
void on_own_end(void* /*unused*/) {
  int state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
  pthread_setcancelstate(state, nullptr);
  if (state == PTHREAD_CANCEL_ENABLE) return;
  stay_ended(&ended_key);
  thread_ends();
}

}  // namespace

int create_own_thread(pthread_t& handle, void* (*entry)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kOwnStackSize);
  const int error = pthread_create(&handle, &attributes, entry, argument);
  pthread_attr_destroy(&attributes);
  return error;
}

void settle_in(const char* name) { pthread_setname_np(name); }

void end_process(int /*status*/) { exit_as_last_thread(); }

void on_thread_start(void (*at_start)()) {
  thread_starts = at_start;
  earlier_hook = pthread_introspection_hook_install(on_thread_event);
}

bool on_thread_end(void (*at_end)()) {
  thread_ends = at_end;
  return pthread_key_create(&ended_key, stay_ended) == 0;
}

// Each image's thread-local variables are freed by the destructor of a key, and the recorder points into them. dyld's
// key for _tlv_atexit is older than all of those, so it comes first. The variables then come back as new, so a key must
// remember that the thread has ended.
bool watch_own_end() {
  if (pthread_getspecific(ended_key) != nullptr) return false;
  _tlv_atexit(on_own_end, nullptr);
  return true;
}

}  // namespace strobo::platform
