// Makes any program a host of the library, with no agent. Preloaded, it does what such a program would do in its own
// code: it chooses a signal, registers each new thread, runs a profiler and saves at exit. Children are not followed.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strobo/strobo.h>
#include <threads.h>
#include <unistd.h>

typedef struct {
  void* (*run)(void*);
  void* argument;
} Start;

static strobo_profiler* profiler;
static sigset_t chosen_signal;
static pid_t profiled_process;
static char saved_path[4096];
static strobo_error error;

static void check(strobo_status status) {
  if (status == STROBO_OK) return;
  dprintf(STDOUT_FILENO, "FAILED in the host: %s\n", error.message);
  _exit(1);
}

static void* module_of(void* code) {
#if __GLIBC_PREREQ(2, 35)  // Unlike dladdr, it does not wait for the loader's lock.
  struct dl_find_object found;
  return _dl_find_object(code, &found) == 0 ? found.dlfo_link_map : NULL;
#else
  Dl_info found;
  return dladdr(code, &found) ? found.dli_fbase : NULL;
#endif
}

static void* start_with_strobo(void* argument) {
  const Start start = *(Start*)argument;
  free(argument);
  if (getpid() == profiled_process) {
    pthread_sigmask(SIG_UNBLOCK, &chosen_signal, NULL);  // Go starts its threads with every signal blocked.
    check(strobo_thread_register(NULL, &error));
  }
  return start.run(start.argument);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
  static __typeof__(&pthread_create) create;  // Found in the first call, which is for the profiler's own thread.
  if (!create) create = (__typeof__(create))dlsym(RTLD_NEXT, "pthread_create");
  if (module_of((void*)run) == module_of((void*)strobo_now)) return create(thread, attributes, run, argument);

  Start* start = malloc(sizeof *start);
  if (!start) return EAGAIN;
  *start = (Start){run, argument};
  const int failure = create(thread, attributes, start_with_strobo, start);
  if (failure) free(start);
  return failure;
}

// The result of either kind of thread comes back in the same register.
int thrd_create(thrd_t* thread, thrd_start_t run, void* argument) {
  return pthread_create(thread, NULL, (void* (*)(void*))(void*)run, argument) == 0 ? thrd_success : thrd_error;
}

// A program that never gets here, or can no longer make a file, leaves the ring file.
static void save(void) {
  if (getpid() != profiled_process) return;
  strobo_profiler_save(profiler, saved_path, 0, NULL);
  check(strobo_profiler_stop(profiler, &error));
}

__attribute__((constructor)) static void start_profiler(void) {
  const char* folder = getenv("HOST_FOLDER");
  if (!folder) return;
  char ring_path[sizeof saved_path];
  snprintf(ring_path, sizeof ring_path, "%s/ring.strobo", folder);
  snprintf(saved_path, sizeof saved_path, "%s/profile.strobo", folder);
  unsetenv("HOST_FOLDER");

  strobo_config config = STROBO_CONFIG_DEFAULTS;
  config.signal = (int)strtol(getenv("HOST_SIGNAL"), NULL, 10);
  sigaddset(&chosen_signal, config.signal);
  check(strobo_configure(&config, &error));
  strobo_profiler_options options = STROBO_PROFILER_DEFAULTS;
  options.interval_ns = strtol(getenv("HOST_INTERVAL_NS"), NULL, 10);
  options.ring_bytes = 1 << 20;  // Less than the cases that watch for growth allow.
  options.ring_file = ring_path;
  profiled_process = getpid();
  check(strobo_profiler_create(&options, &profiler, &error));
  check(strobo_profiler_start(profiler, &error));
  atexit(save);
}
