// A user's own LD_PRELOAD library. Like many, it wraps pthread_create.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int threads_seen;

long gethostid(void) { return 1234; }

int threads_seen_by_preload(void) { return threads_seen; }

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
  ++threads_seen;
  return ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, run, argument);
}
