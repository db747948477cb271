// The least that sampling can cost: a preloaded library that interrupts the main thread FLOOR_HZ
// times a second and does nothing in the handler. FLOOR_SOURCE picks what interrupts it:
//   perf      a perf_event task clock that raises a signal
//   sigtrap   the same clock, inherited by new threads, raising SIGTRAP on the way back to user mode
//   monotonic a POSIX timer on the monotonic clock
//   cputimer  a POSIX timer on the thread's CPU clock
//   thread    a second thread that calls tgkill
//   kernel    a perf_event task clock with no signal: the kernel copies up to FLOOR_STACK bytes of stack to a ring
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace {

std::atomic<long> delivered;

void check(bool ok, const char* call) {
  if (!ok) std::perror(call), _exit(1);
}

void start_perf(long period_ns, const std::string& source) {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_TASK_CLOCK;
  attr.sample_period = period_ns;
  attr.exclude_kernel = 1;
  if (source == "sigtrap") attr.inherit = attr.inherit_thread = attr.remove_on_exec = attr.sigtrap = 1;
  if (source == "kernel") {
    attr.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr.sample_regs_user = 0x1c0;  // bp, sp, ip
    const char* bytes = std::getenv("FLOOR_STACK");
    attr.sample_stack_user = bytes != nullptr ? std::strtol(bytes, nullptr, 10) : 8192;
  }
  const int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
  check(fd >= 0, "perf_event_open");
  if (source == "kernel") check(mmap(nullptr, 65 * 4096, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED, "mmap");
  if (source != "perf") return;
  const f_owner_ex owner{F_OWNER_TID, gettid()};
  check(!fcntl(fd, F_SETOWN_EX, &owner) && !fcntl(fd, F_SETSIG, SIGPROF) && !fcntl(fd, F_SETFL, O_ASYNC), "fcntl");
}

void start_timer(clockid_t clock, long period_ns) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event._sigev_un._tid = gettid();
  timer_t timer;
  const itimerspec spec{{0, period_ns}, {0, period_ns}};
  check(!timer_create(clock, &event, &timer) && !timer_settime(timer, 0, &spec, nullptr), "timer_create");
}

void start_thread(long period_ns) {
  std::thread([period_ns, pid = getpid(), tid = gettid()] {
    prctl(PR_SET_TIMERSLACK, 1);
    timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    for (;;) {
      if ((next.tv_nsec += period_ns) >= 1'000'000'000) next.tv_nsec -= 1'000'000'000, ++next.tv_sec;
      clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, nullptr);
      tgkill(pid, tid, SIGPROF);
    }
  }).detach();
}

__attribute__((constructor)) void start() {
  check(std::getenv("FLOOR_SOURCE") && std::getenv("FLOOR_HZ"), "FLOOR_SOURCE and FLOOR_HZ must be set");
  const std::string source = std::getenv("FLOOR_SOURCE");
  const long period_ns = 1'000'000'000 / std::strtol(std::getenv("FLOOR_HZ"), nullptr, 10);
  struct sigaction action{};
  action.sa_handler = [](int) { ++delivered; };
  action.sa_flags = SA_RESTART;
  sigaction(source == "sigtrap" ? SIGTRAP : SIGPROF, &action, nullptr);
  if (source == "perf" || source == "sigtrap" || source == "kernel")
    start_perf(period_ns, source);
  else if (source == "monotonic")
    start_timer(CLOCK_MONOTONIC, period_ns);
  else if (source == "cputimer")
    start_timer(CLOCK_THREAD_CPUTIME_ID, period_ns);
  else if (source == "thread")
    start_thread(period_ns);
  else
    check(false, "unknown FLOOR_SOURCE");
}

__attribute__((destructor)) void report() { std::fprintf(stderr, "signals %ld\n", delivered.load()); }

}  // namespace
