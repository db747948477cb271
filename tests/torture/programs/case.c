#include "case.h"

#include <alloca.h>
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kMaxCases = 128, kMaxBackgroundThreads = 16, kSkipped = 77 };

static struct {
  const char* name;
  void (*run)(void);
  bool listed;
} cases[kMaxCases];
static int case_count;

static pthread_t background[kMaxBackgroundThreads];
static int background_count;
static atomic_bool stopping;
static int spared_signal;

const char* program_path;

void add_case(const char* name, void (*run)(void), bool listed) {
  CHECK(case_count < kMaxCases);
  cases[case_count].name = name;
  cases[case_count].run = run;
  cases[case_count++].listed = listed;
}

// One write and little stack, so that handlers and several threads can use it.
static void say(const char* start, const char* rest) {
  const struct iovec parts[] = {{(char*)start, strlen(start)}, {(char*)rest, strlen(rest)}, {"\n", 1}};
  if (writev(STDOUT_FILENO, parts, 3) < 0) _exit(1);
}

void fail(const char* file, int line, const char* what) {
  dprintf(STDOUT_FILENO, "FAILED %s:%d: %s (errno %s)\n", file, line, what, errno ? strerrorname_np(errno) : "0");
  _exit(1);
}

void skip(const char* reason) {
  say("skipped: ", reason);
  _exit(kSkipped);
}

int64_t now_us(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

void expect_samples(const char* function) { say("expect samples ", function); }
void expect_stack(const char* chain) { say("expect stack ", chain); }
void expect_stack_or_cut(const char* chain) { say("expect stack-or-cut ", chain); }

#define DEFINE_WORK(name)  \
  FRAME void name(void) {  \
    spin_us(kWorkUs);      \
    expect_samples(#name); \
  }
DEFINE_WORK(work_in_thread)
DEFINE_WORK(work_in_child)
DEFINE_WORK(work_in_handler)
DEFINE_WORK(work_at_end)

pthread_t start_thread_with(void* (*run)(void*), void* argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, run, argument) == 0);
  return thread;
}

void join(pthread_t thread) { CHECK(pthread_join(thread, NULL) == 0); }

void* working_thread(void* unused) {
  work_in_thread();
  return unused;
}

static void* repeat_step(void* step) {
  do ((void (*)(void))step)();
  while (!stopping);
  return NULL;
}

void in_background(void (*step)(void)) {
  CHECK(background_count < kMaxBackgroundThreads);
  background[background_count++] = start_thread_with(repeat_step, (void*)step);
}

void stop_background(void) {
  stopping = true;
  while (background_count > 0) join(background[--background_count]);
  stopping = false;
}

FRAME void compute(void) { spin_us(100); }

int wait_for(pid_t child) {
  int status = 0;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int status_of_child(void (*run)(void)) {
  const pid_t child = fork();
  if (child != 0) return wait_for(child);
  background_count = 0;
  run();
  _exit(0);
}

void exec_case(const char* name) {
  execl(program_path, program_path, name, NULL);
  fail(__FILE_NAME__, __LINE__, "execl");
}

sigset_t only(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  return set;
}

bool is_spared(int number) { return number == spared_signal; }

sigset_t all_signals(void) {
  sigset_t set;
  sigfillset(&set);
  if (spared_signal) sigdelset(&set, spared_signal);
  return set;
}

bool is_blocked(int number) {
  sigset_t mask;
  CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
  return sigismember(&mask, number);
}

void set_handler(int number, void (*handler)(int, siginfo_t*, void*), int flags) {
  const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
  CHECK(sigaction(number, &action, NULL) == 0);
}

char* map_guarded(size_t size) {
  char* memory = mmap(NULL, size + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED && mprotect(memory + kPage, size, PROT_READ | PROT_WRITE) == 0);
  return memory + kPage;
}

void unmap_guarded(char* memory, size_t size) { CHECK(munmap(memory - kPage, size + 2 * kPage) == 0); }

FRAME void call_with_stack_left(const char* stack_bottom, size_t left, void (*run)(void)) {
  volatile char* filler = alloca((const char*)__builtin_frame_address(0) - stack_bottom - left);
  filler[0] = 0;
  run();
}

int main(int argc, char** argv) {
  static char path[PATH_MAX];
  CHECK(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
  program_path = path;
  const char* spared = getenv("HOST_SIGNAL");
  if (spared) spared_signal = (int)strtol(spared, NULL, 10);
  setvbuf(stdout, NULL, _IOLBF, 0);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

  const bool listing = argc == 2 && strcmp(argv[1], "--list") == 0;
  for (int i = 0; argc == 2 && i < case_count; ++i) {
    if (listing && cases[i].listed) puts(cases[i].name);
    if (strcmp(argv[1], cases[i].name) != 0) continue;
    cases[i].run();
    stop_background();
    work_at_end();
    return 0;
  }
  if (listing) return 0;
  fprintf(stderr, "usage: %s --list | CASE\n", argv[0]);
  return 2;
}
