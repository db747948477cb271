// Does what its argument names. The library profiles it as the environment says.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strobo/strobo.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

enum { kMillisecond = 1000000 };

static void check(int holds, const char* what) {
  if (holds) return;
  perror(what);
  exit(1);
}

static int64_t cpu_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000 * kMillisecond + time.tv_nsec;
}

static inline __attribute__((always_inline)) int64_t spin(int ms) {
  const int64_t start = cpu_ns();
  while (cpu_ns() - start < (int64_t)ms * kMillisecond) {
    for (int step = 0; step < 100000; ++step) __asm__ volatile("");
  }
  return cpu_ns() - start;
}

FRAME static int64_t large(void) { return spin(60); }
FRAME static int64_t medium(void) { return spin(30); }
FRAME static int64_t small(void) { return spin(10); }

static void time_three(int rounds, const char* format, int64_t (*first)(void), int64_t (*second)(void),
                       int64_t (*third)(void)) {
  long long spent[3] = {0};
  for (int round = 0; round < rounds; ++round) {
    spent[0] += first();
    spent[1] += second();
    spent[2] += third();
  }
  printf(format, spent[0], spent[1], spent[2]);
}

static void split(void) { time_three(20, "large %lld\nmedium %lld\nsmall %lld\n", large, medium, small); }

// Only the faults are its own: the pages go back to the system outside it.
FRAME static int64_t touch_pages(volatile char* pages, size_t size) {
  const int64_t start = cpu_ns();
  for (size_t offset = 0; offset < size && (offset % (64 * 4096) != 0 || cpu_ns() - start < 300L * kMillisecond);
       offset += 4096) {
    pages[offset] = 1;
  }
  return cpu_ns() - start;
}

static int64_t fault(void) {
  const size_t size = 256 << 20;
  char* pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  check(pages != MAP_FAILED, "mmap");
  madvise(pages, size, MADV_NOHUGEPAGE);
  const int64_t spent = touch_pages(pages, size);
  munmap(pages, size);
  return spent;
}

FRAME static int64_t call_system(void) {
  static char bytes[64 << 10];
  const int64_t start = cpu_ns();
  while (cpu_ns() - start < 300L * kMillisecond) check(getrandom(bytes, sizeof bytes, 0) > 0, "getrandom");
  return cpu_ns() - start;
}

// A change of function can move a few ticks of the kernel's time, so there are few.
static void kernel(void) {
  time_three(2, "touch_pages %lld\nlarge %lld\ncall_system %lld\n", fault, large, call_system);
}

FRAME static int compare(const void* left, const void* right) {
  return strcmp(*(char* const*)left, *(char* const*)right);
}

// Nearly all its time is in the C library.
FRAME static void* use_libc(void* unused) {
  char* texts[500];
  const size_t count = sizeof texts / sizeof *texts;
  for (const int64_t start = cpu_ns(); cpu_ns() - start < 1000L * kMillisecond;) {
    for (size_t i = 0; i < count; ++i) check(asprintf(&texts[i], "%f %zu", rand() / 7.0, i) > 0, "asprintf");
    qsort((void*)texts, count, sizeof *texts, compare);
    for (size_t i = 0; i < count; ++i) {
      check(strtod(texts[i], NULL) >= 0, "strtod");
      free(texts[i]);
    }
  }
  return unused;
}

static pthread_t start_thread(void* (*run)(void*)) {
  pthread_t thread;
  check(pthread_create(&thread, NULL, run, NULL) == 0, "pthread_create");
  return thread;
}

static void busy(void) {
  const pthread_t thread = start_thread(use_libc);
  use_libc(NULL);
  pthread_join(thread, NULL);
}

static int pipe_ends[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

FRAME static void* wait_in_read(void* unused) {
  char byte = 0;
  check(read(pipe_ends[0], &byte, 1) == 1, "read");
  return unused;
}

FRAME static void* wait_for_mutex(void* unused) {
  check(pthread_mutex_lock(&mutex) == 0, "pthread_mutex_lock");
  return unused;
}

FRAME static void wait_in_sleep(void) { check(usleep(400000) == 0, "usleep"); }

static void waits(void) {
  check(pipe(pipe_ends) == 0 && pthread_mutex_lock(&mutex) == 0, "pipe");
  const pthread_t reader = start_thread(wait_in_read), locker = start_thread(wait_for_mutex);
  wait_in_sleep();
  check(write(pipe_ends[1], "", 1) == 1 && pthread_mutex_unlock(&mutex) == 0, "write");
  pthread_join(reader, NULL);
  pthread_join(locker, NULL);
}

FRAME static void plugin(void) {
  small();
  void* library = dlopen(PLUGIN, RTLD_NOW);
  check(library != NULL, "dlopen");
  ((void (*)(int64_t (*)(void)))dlsym(library, "call_from_plugin"))(large);
}

FRAME static void allocate(void) {
  for (int count = 0; count < 1000; ++count) {
    void* volatile block = malloc(100000);
    free(block);
  }
}

FRAME static void use_file(void) {
  FILE* file = fopen("text", "w");
  check(file != NULL && fflush(file) == 0 && fputc('a', file) != EOF && fwrite("more", 1, 4, file) == 4 &&
            fflush(file) == 0,
        "fwrite");
  fclose(file);
}

static void hooks(void) {
  allocate();
  use_file();
}

// The C library has every thread make the change, by a signal of its own.
static void change_user(void) {
  check(setgid(getgid()) == 0, "setgid");
  large();
}

static const struct {
  const char* name;
  void (*run)(void);
} works[] = {{"split", split},   {"kernel", kernel}, {"busy", busy},       {"waits", waits},
             {"plugin", plugin}, {"hooks", hooks},   {"user", change_user}};

int main(int argc, char** argv) {
  check(argc == 2, "usage");
  strobo_thread_register(NULL, NULL);  // A static program takes the library only if it calls it.
  for (size_t index = 0; index < sizeof works / sizeof *works; ++index) {
    if (strcmp(argv[1], works[index].name) == 0) works[index].run();
  }
  return 0;
}
