#include "platform/hosting.h"

#include <pthread.h>

#include <cstdlib>

namespace strobo::platform {

void outside_loader(void (*function)()) { function(); }
bool at_exit(void (*function)()) { return std::atexit(function) == 0; }
uint32_t process_life() { return process_id(); }

bool at_own_thread_end(void (*at_end)()) {
  static pthread_key_t key;
  static bool has_key = false;
  has_key = has_key || pthread_key_create(&key, [](void* call) { reinterpret_cast<void (*)()>(call)(); }) == 0;
  return has_key && pthread_setspecific(key, reinterpret_cast<void*>(at_end)) == 0;
}

bool on_fork(void (*in_child)()) { return pthread_atfork(nullptr, nullptr, in_child) == 0; }

}  // namespace strobo::platform
