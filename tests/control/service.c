/* A program that does what each line of its input says, and answers with a line. With LINKED it has the library. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <grp.h>
#include <linux/securebits.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef LINKED
#include <strobo/runtime.h>
#endif

#define APART __attribute__((noinline))
#define UNTRACED __attribute__((no_instrument_function))

static volatile unsigned sink;
static void* volatile kept;

UNTRACED static long cpu_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

UNTRACED __attribute__((always_inline)) static inline void burn(long ms) {
  for (const long end = cpu_ms() + ms; cpu_ms() < end;) {
    for (int i = 0; i < 100000; ++i) sink = sink + 1;
  }
}

APART void early_work(long ms) { burn(ms); }
APART void late_work(long ms) { burn(ms + 1); }
APART void child_work(long ms) { burn(ms + 2); }
APART void one_call(void) { sink = sink + 1; }

APART void* hot_spin(void* name) {
  pthread_setname_np(pthread_self(), name);
  for (;;) burn(1000);
}

APART void* short_life(void* unused) {
  usleep(200000);
  printf("the last thread ends\n");
  return unused;
}

/* Half of it stays. */
APART void allocate(long mib) {
  for (long i = 0; i < mib; ++i) {
    kept = malloc(1 << 20);
    if (i % 2 == 0) free(kept);
  }
}

static void start_thread(void* (*run)(void*), void* argument) {
  pthread_t thread;
  pthread_create(&thread, NULL, run, argument);
}

/* It works each time that it gets SIGUSR1, and says so. */
static long start_worker(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  const pid_t child = fork();
  if (child != 0) return child;
  for (int number = 0; sigwait(&set, &number) == 0;) {
    allocate(4);
    child_work(200);
    printf("worked\n");
  }
  _exit(0);
}

static long await_sigterm(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGTERM);
  sigprocmask(SIG_BLOCK, &set, NULL);
  printf("blocked\n");
  while (sigpending(&set) == 0 && !sigismember(&set, SIGTERM)) usleep(1000);
  return 0;
}

static long become_with_capabilities(uid_t user) {
  return prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) || setuid(user) || setgroups(0, NULL);
}

static long count_arenas(void) {
  static char text[1 << 16];
  FILE* file = fmemopen(text, sizeof text, "w");
  malloc_info(0, file);
  fclose(file);
  long count = 0;
  for (const char* at = text; (at = strstr(at + 1, "<heap nr=")) != NULL;) ++count;
  return count;
}

#ifdef LINKED
static void say_started(void* context, strobo_mode mode) {
  dprintf(STDOUT_FILENO, "%s started %d\n", (const char*)context, (int)mode);
}
static void say_stopped(void* context, strobo_mode mode) {
  dprintf(STDOUT_FILENO, "%s stopped %d\n", (const char*)context, (int)mode);
}

static long use_library(const char* word, const char* rest) {
  const strobo_profiler_options ring = STROBO_PROFILER_DEFAULTS;
  const strobo_runtime_hooks hooks = {sizeof hooks, say_started, say_stopped, (void*)"runtime", 0};
  strobo_control_options options = STROBO_CONTROL_DEFAULTS;
  strobo_runtime* runtime = NULL;
  strobo_feature feature = 0;
  strobo_error error;
  if (strcmp(word, "feature") == 0)
    return strobo_feature_define(rest, &feature, NULL) != STROBO_OK ? -1 : strobo_feature_is_active(feature);
  if (strcmp(word, "runtime") == 0) return strobo_runtime_register(&hooks, &runtime, NULL);
  if (strcmp(word, "close") == 0) return strobo_control_close(), 0;
  if (strcmp(word, "listen") != 0) return -1;
  options.recorder = strcmp(rest, "ring") == 0 ? &ring : NULL;
  options.this_process_only = strcmp(rest, "alone") == 0;
  options.folder = rest[0] == '/' ? rest : NULL;
  const strobo_status status = strobo_control_listen(&options, &error);
  if (status != STROBO_OK) printf("%s ", error.message);
  return status;
}
#else
static long use_library(const char* word, const char* rest) { return (void)word, (void)rest, -1; }
#endif

static long obey(const char* word, const char* rest, char** arguments) {
  const long number = strtol(rest, NULL, 10);
  if (strcmp(word, "early") == 0) return early_work(number), 0;
  if (strcmp(word, "late") == 0) return late_work(number), 0;
  if (strcmp(word, "allocate") == 0) return allocate(number), 0;
  if (strcmp(word, "spin") == 0) return start_thread(hot_spin, strdup(rest)), 0;
  if (strcmp(word, "worker") == 0) return start_worker();
  if (strcmp(word, "sigterm") == 0) return await_sigterm();
  if (strcmp(word, "unshare") == 0) return unshare(CLONE_NEWUSER);
  if (strcmp(word, "become") == 0) return become_with_capabilities((uid_t)number);
  if (strcmp(word, "arenas") == 0) return count_arenas();
  if (strcmp(word, "open") == 0) return open("/dev/null", O_RDONLY);
  if (strcmp(word, "close_all") == 0) return close_range(3, ~0U, 0);
  if (strcmp(word, "exec") == 0) return execv("/proc/self/exe", arguments);
  if (strcmp(word, "leave") == 0) {
    start_thread(short_life, NULL);
    pthread_exit(NULL);
  }
  if (strcmp(word, "call") != 0) return use_library(word, rest);
  for (long i = 0; i < number; ++i) one_call();
  return 0;
}

int main(int count, char** arguments) {
  (void)count;
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("ready\n");
  for (char line[4096]; fgets(line, sizeof line, stdin) != NULL;) {
    char* rest = line;
    line[strcspn(line, "\n")] = '\0';
    const char* word = strsep(&rest, " ");
    printf("%ld\n", obey(word, rest != NULL ? rest : "", arguments));
  }
  return 0;
}
