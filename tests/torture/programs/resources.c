// Descriptors, timers and memory remain the program's own.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "case.h"

enum { kDescriptorLimit = 1024, kManyThreads = 2000, kShortThreads = 100000, kBatch = 50 };

static void limit_descriptors(rlim_t limit) { CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, limit}) == 0); }

static pthread_t start_small_thread(void* (*run)(void*)) {
  pthread_attr_t attributes;
  pthread_t thread;
  const size_t size = MAX(64 << 10, sysconf(_SC_THREAD_STACK_MIN));
  CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, size) == 0);
  CHECK(pthread_create(&thread, &attributes, run, NULL) == 0);
  return thread;
}

static void* do_nothing(void* unused) { return unused; }
static void churn_threads(void) { join(start_small_thread(do_nothing)); }

// Every number becomes a socket holding one byte. A stray read, write or close would show.
static void reuse_every_number(void) {
  enum { kPairs = 400 };
  int pairs[kPairs][2];
  for (int i = 0; i < kPairs; ++i) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pairs[i]) == 0 && pairs[i][0] == 3 + 2 * i);
    CHECK(write(pairs[i][0], "a", 1) == 1 && write(pairs[i][1], "b", 1) == 1);
  }
  join(start_thread_with(working_thread, NULL));
  CHECK(status_of_child(work_in_child) == 0);
  for (int i = 0; i < kPairs; ++i) {
    char bytes[2];
    CHECK(read(pairs[i][0], bytes, 2) == 1 && bytes[0] == 'b' && read(pairs[i][1], bytes, 2) == 1 && bytes[0] == 'a');
  }
}

CASE(closes_every_descriptor) {
  in_background(compute);
  for (int fd = 3; fd < 4 * kDescriptorLimit; ++fd) close(fd);
  reuse_every_number();
}

UNLISTED_CASE(list_descriptors) {
  DIR* folder = opendir("/proc/self/fd");
  for (const struct dirent* entry; (entry = readdir(folder));) puts(entry->d_name);
  closedir(folder);
  work_in_handler();
}

CASE(closes_every_descriptor_by_system_call) {
  if (syscall(SYS_close_range, 3, ~0U, 0) != 0) skip("no close_range");
  reuse_every_number();
  closefrom(3);
  exec_case("list_descriptors");
}

CASE(sees_only_its_own_descriptors) {
  join(start_thread_with(working_thread, NULL));
  case_list_descriptors();
  CHECK(status_of_child(case_list_descriptors) == 0);
}

CASE(gets_the_lowest_descriptor_while_threads_start) {
  in_background(churn_threads);
  in_background(churn_threads);
  REPEAT_FOR_MS(400) CHECK(dup(STDOUT_FILENO) == 3 && close(3) == 0);
}

// A copy of the writing end anywhere else would keep the reader waiting.
CASE(closing_a_pipe_ends_it) {
  REPEAT_FOR_MS(200) {
    int data[2];
    int release[2];
    char byte;
    CHECK(pipe(data) == 0 && pipe(release) == 0);
    const pid_t child = fork();
    close(data[1]);
    if (child == 0) _exit(close(release[1]) + read(release[0], &byte, 1));
    CHECK(read(data[0], &byte, 1) == 0 && close(release[1]) == 0 && wait_for(child) == 0);
    close(data[0]);
    close(release[0]);
  }
}

static pthread_barrier_t barrier;

static void* work_and_wait(void* unused) {
  compute();
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return unused;
}

CASE(2000_threads_and_1024_descriptors) {
  limit_descriptors(kDescriptorLimit);
  static pthread_t threads[kManyThreads];
  pthread_barrier_init(&barrier, NULL, kManyThreads + 1);
  for (int i = 0; i < kManyThreads; ++i) threads[i] = start_small_thread(work_and_wait);
  pthread_barrier_wait(&barrier);
  for (int fd = 3; fd < kDescriptorLimit; ++fd) CHECK(dup(STDOUT_FILENO) == fd);
  CHECK(dup(STDOUT_FILENO) == -1 && errno == EMFILE);
  join(start_thread_with(working_thread, NULL));
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < kManyThreads; ++i) join(threads[i]);
  closefrom(3);
}

CASE(allowed_no_more_descriptors) {
  limit_descriptors(0);
  join(start_thread_with(working_thread, NULL));
  CHECK(status_of_child(compute) == 0);
}

static long status_kib(const char* field) {
  char status[4 * kPage] = {0};
  const int file = open("/proc/self/status", O_RDONLY);
  CHECK(read(file, status, sizeof status - 1) > 0 && close(file) == 0 && strstr(status, field));
  return strtol(strstr(status, field) + strlen(field), NULL, 10);
}

static long lines_in(const char* path) {
  FILE* file = fopen(path, "r");
  if (!file) return 0;  // Not every kernel lists timers.
  long lines = 0;
  for (int letter; (letter = getc(file)) != EOF;) lines += letter == '\n';
  fclose(file);
  return lines;
}

static void run_short_threads(int count) {
  for (int started = 0; started < count; started += kBatch) {
    pthread_t threads[kBatch];
    for (int i = 0; i < kBatch; ++i) threads[i] = start_small_thread(do_nothing);
    for (int i = 0; i < kBatch; ++i) join(threads[i]);
  }
}

// The limits come to under 50 bytes a thread, and one mapping or timer in 100 threads.
CASE(100000_short_threads_without_growth) {
  run_short_threads(kShortThreads / 10);
  const long memory = status_kib("RssAnon:");
  const long mappings = lines_in("/proc/self/maps");
  const long timers = lines_in("/proc/self/timers");
  run_short_threads(kShortThreads - kShortThreads / 10);
  CHECK(status_kib("RssAnon:") - memory < 4096);
  CHECK(lines_in("/proc/self/maps") - mappings < 900);
  CHECK(lines_in("/proc/self/timers") - timers < 900);
  join(start_thread_with(working_thread, NULL));
}
