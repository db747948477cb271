// Does what each argument says, in order. Work is measured in CPU time, so a busy machine changes nothing.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>
#include <thread>

#define FRAME extern "C" __attribute__((noipa))

namespace {

int64_t cpu_us() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
}

uint64_t churn(uint64_t value, int rounds) {
  for (int i = 0; i < rounds; ++i) {
    value = value * 6364136223846793005 + 1;
    asm volatile("" : "+r"(value));
  }
  return value;
}

void work_for_ms(int ms) {
  for (const int64_t end = cpu_us() + ms * 1000L; cpu_us() < end;) churn(1, 200'000);
}

bool input_has_ended() {
  pollfd input{STDIN_FILENO, POLLIN};
  return poll(&input, 1, 0) > 0;
}

void say(const char* line) {
  std::puts(line);
  std::fflush(stdout);
}

void forbid_perf(uint32_t action) {
  std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{steps.size(), steps.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) abort();
}

// Says each signal as it comes. The last is queued behind any second copy of the others.
void report_signals() {
  sigset_t set{};
  for (const int number : {SIGINT, SIGUSR1, SIGRTMIN, SIGRTMIN + 1}) sigaddset(&set, number);
  sigprocmask(SIG_BLOCK, &set, nullptr);
  say("ready");
  for (int number = 0; sigwait(&set, &number) == 0 && number != SIGRTMIN + 1;) {
    say(number == SIGRTMIN ? "RTMIN" : sigabbrev_np(number));
  }
}

}  // namespace

FRAME void first_work() { work_for_ms(100); }
FRAME void last_work() { work_for_ms(100); }
FRAME void thread_work() { work_for_ms(100); }

FRAME void take_nap() {
  const timespec time{.tv_nsec = 300'000'000};
  nanosleep(&time, nullptr);
}

// Stacks that do not compress well.
FRAME uint64_t wander(uint64_t path, int depth) {
  if (depth == 0) return churn(path, 2000);
  return path >> 63 == 0 ? wander(churn(path, 1), depth - 1) + 1 : wander(churn(path, 2), depth - 1) * 3;
}

FRAME void work_until_input_ends() {
  say("working");
  for (uint64_t path = 0; !input_has_ended();) {
    for (int round = 0; round < 100; ++round) path = wander(path, 100);
  }
}

int main(int count, char** arguments) {
  for (int index = 1; index < count; ++index) {
    const std::string_view step = arguments[index];
    if (step == "first") first_work();
    if (step == "last") last_work();
    if (step == "nap") take_nap();
    if (step == "busy") work_until_input_ends();
    if (step == "signals") report_signals();
    if (step == "done") say("done");
    if (step == "pid") std::printf("%d\n", getpid());
    if (step == "kill") raise(SIGKILL);
    if (step == "segv") raise(SIGSEGV);
    if (step == "abort") abort();
    if (step == "leave" && fork() != 0) return 0;
    if (step == "refuse-perf") forbid_perf(SECCOMP_RET_ERRNO | EPERM);
    if (step == "punish-perf") forbid_perf(SECCOMP_RET_KILL_PROCESS);
    if (step == "exec") return execv(arguments[index + 1], &arguments[index + 1]);
    if (step != "thread") continue;
    std::thread([] {
      pthread_setname_np(pthread_self(), "Worker;1");
      work_for_ms(20);
      thread_work();
    }).join();
  }
}
