// What libSystem exports, but only some of Apple's kits declare.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): Apple has named them.
extern "C" {

int __ulock_wait2(uint32_t operation, void* address, uint64_t value, uint64_t timeout_ns, uint64_t unused);
int __ulock_wake(uint32_t operation, void* address, uint64_t unused);

// True for the code of the images that came with the program. It takes no lock.
bool _dyld_is_memory_immutable(const void* address, size_t size);

// As for the destructor of a thread_local.
void _tlv_atexit(void (*function)(void*), void* argument);

using pthread_introspection_hook_t = void (*)(unsigned event, pthread_t thread, void* address, size_t size);
pthread_introspection_hook_t pthread_introspection_hook_install(pthread_introspection_hook_t hook);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
