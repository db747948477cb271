// A host of the library that takes its arguments as steps: `subject start work save=FILE`.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strobo/strobo.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "annotated.h"

enum { kWorkMs = 100, kSent = 50 };

static strobo_profiler_options options = STROBO_PROFILER_DEFAULTS;
static strobo_profiler* profiler;
static strobo_error error;
static atomic_int received;
static atomic_int sum_of_values;

static void check(strobo_status status) {
  if (status == STROBO_OK) return;
  printf("status %d: %s\n", status, error.message);
  exit(1);
}

static int number_in(const char* text) { return (int)strtol(text, NULL, 10); }

static void states_only(const char* unused) { options.mode = STROBO_MODE_STATES; }

static void ring_file(const char* path) {
  options.ring_file = path;
  options.ring_bytes = 256 << 10;
}

static void choose(const char* number) {
  strobo_config config = STROBO_CONFIG_DEFAULTS;
  config.signal = number_in(number);
  check(strobo_configure(&config, &error));
}

static void start(const char* unused) {
  if (!profiler) check(strobo_profiler_create(&options, &profiler, &error));
  check(strobo_profiler_start(profiler, &error));
}

static void save(const char* path) { check(strobo_profiler_save(profiler, path, 0, &error)); }

static void destroy(const char* unused) {
  strobo_profiler_destroy(profiler);
  profiler = NULL;
}

static void work(const char* unused) { annotated_work(kWorkMs); }

static void* named_work(void* name) {
  check(strobo_thread_register(name, &error));
  annotated_work(kWorkMs);
  return NULL;
}

static void work_on_thread(const char* name) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, named_work, (void*)name) != 0 || pthread_join(thread, NULL) != 0) abort();
}

// Marks until the ring has been wholly replaced.
static void flood(const char* unused) {
  strobo_profiler_info info = {.size = sizeof info};
  while (info.ring_generation < 3) {
    for (int count = 0; count < 200; ++count) STROBO_MARK("a marker whose long name helps it to fill the ring");
    usleep(200);
    check(strobo_profiler_get_info(profiler, &info, &error));
  }
}

static void send_to_self(const char* number) { kill(getpid(), number_in(number)); }

// The child takes the steps that follow, and the parent then ends without another.
static void fork_and_wait(const char* unused) {
  int status = 0;
  if (fork() != 0) exit(wait(&status) < 0 || status != 0);
}

static void annotate_briefly(void) {
  strobo_thread_register(NULL, NULL);
  STROBO_MARK("fork");
}

static void annotate_in_fork_handlers(const char* unused) {
  pthread_atfork(annotate_briefly, annotate_briefly, annotate_briefly);
}

static void leave(int number) { exit(0); }  // NOLINT(bugprone-signal-handler): programs do it all the same.

static void exit_from_handler_while_marking(const char* unused) {
  signal(SIGALRM, leave);
  for (ualarm(20000, 0);;) STROBO_MARK("until the end");
}

static void run_shell(const char* command) {
  if (system(command) != 0) abort();
}

static void change_folder(const char* path) {
  if (chdir(path) != 0) abort();
}

static void count_with_value(int number, siginfo_t* info, void* context) {
  ++received;
  sum_of_values += info->si_value.sival_int;
}

static void count(int number) { ++received; }

static void handle(const char* number) {
  const struct sigaction action = {.sa_sigaction = count_with_value, .sa_flags = SA_SIGINFO};
  sigaction(number_in(number), &action, NULL);
}

static void handle_plainly(const char* number) { signal(number_in(number), count); }

// With the values 1 to kSent.
static void send_while_working(const char* number) {
  for (int value = 1; value <= kSent; ++value) {
    plain_work(1);
    sigqueue(getpid(), number_in(number), (union sigval){.sival_int = value});
  }
}

static void set_small_signal_stack(const char* unused) {
  char* pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, 4096, PROT_NONE);
  sigaltstack(&(stack_t){.ss_sp = pages + 4096, .ss_size = 4096}, NULL);
}

static void change_mask(int how, int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  pthread_sigmask(how, &set, NULL);
}

static void block(const char* number) { change_mask(SIG_BLOCK, number_in(number)); }
static void unblock(const char* number) { change_mask(SIG_UNBLOCK, number_in(number)); }

static void work_until_pending(const char* number) {
  for (sigset_t set; sigpending(&set) != 0 || !sigismember(&set, number_in(number));) plain_work(1);
}

static void print_received(const char* unused) { printf("received %d, sum %d\n", received, sum_of_values); }

static void print_handled(const char* unused) {
  printf("handled");
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
      printf(" %d", number);
    }
  }
  printf("\n");
}

static void print_timers(const char* unused) {
  FILE* file = fopen("/proc/self/timers", "r");
  int timers = 0;
  for (char line[128]; file && fgets(line, sizeof line, file);) timers += strncmp(line, "ID:", 3) == 0;
  if (file) fclose(file);
  printf("timers %d\n", timers);
}

static void print_secure(const char* unused) { printf("secure %lu\n", getauxval(AT_SECURE)); }
static void print_pid(const char* unused) { printf("%d\n", getpid()); }

static const struct {
  const char* name;
  void (*take)(const char* argument);
} steps[] = {
    {"states_only", states_only},
    {"ring_file", ring_file},
    {"choose", choose},
    {"start", start},
    {"save", save},
    {"destroy", destroy},
    {"work", work},
    {"thread", work_on_thread},
    {"flood", flood},
    {"kill", send_to_self},
    {"fork", fork_and_wait},
    {"atfork", annotate_in_fork_handlers},
    {"exit_from_handler", exit_from_handler_while_marking},
    {"system", run_shell},
    {"chdir", change_folder},
    {"handle", handle},
    {"handle_plainly", handle_plainly},
    {"send", send_while_working},
    {"block", block},
    {"unblock", unblock},
    {"await", work_until_pending},
    {"received", print_received},
    {"handled", print_handled},
    {"timers", print_timers},
    {"secure", print_secure},
    {"pid", print_pid},
    {"small_signal_stack", set_small_signal_stack},
};

// loader.c calls this too, when the file is built as a plugin.
int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  for (int i = 1; i < argc; ++i) {
    const size_t length = strcspn(argv[i], "=");
    size_t step = 0;
    while (strlen(steps[step].name) != length || strncmp(steps[step].name, argv[i], length) != 0) {
      if (++step == sizeof steps / sizeof *steps) abort();
    }
    steps[step].take(argv[i] + length + (argv[i][length] == '='));
  }
  return 0;
}
