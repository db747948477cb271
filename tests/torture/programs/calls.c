// System calls give what they would give without a profiler: no EINTR, short read or changed timeout.
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "case.h"

enum { kBufferSize = 16 << 20 };

static char buffer[kBufferSize];
static int sockets[2];

static struct timespec timespec_of(int64_t us) { return (struct timespec){us / 1000000, us % 1000000 * 1000}; }
static struct timeval timeval_of(int64_t us) { return (struct timeval){us / 1000000, us % 1000000}; }

static void check_one_wait(void (*wait)(int64_t us), int64_t us) {
  const int64_t start = now_us();
  wait(us);
  CHECK(now_us() - start >= us);
}

// Work just before each wait makes samples race with the call. A busy neighbour draws process-wide timers.
static void check_waits(void (*wait)(int64_t us), int64_t shortest_us) {
  REPEAT_FOR_MS(200) {
    spin_us(60 + rand() % 100);
    check_one_wait(wait, shortest_us);
  }
  in_background(compute);
  check_one_wait(wait, 50000);
}

static void wait_in_poll(int64_t us) { CHECK(poll(NULL, 0, us / 1000) == 0); }
CASE(poll) { check_waits(wait_in_poll, 1000); }

static void wait_in_ppoll(int64_t us) {
  const struct timespec timeout = timespec_of(us);
  const sigset_t none = {0};
  CHECK(ppoll(NULL, 0, &timeout, &none) == 0);
}
CASE(ppoll) { check_waits(wait_in_ppoll, 40); }

// The usual event loop: signals are let in only while it waits.
CASE(ppoll_with_signals_blocked_outside) {
  const sigset_t all = all_signals();
  CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
  check_waits(wait_in_ppoll, 40);
}

static void wait_in_select(int64_t us) {
  struct timeval timeout = timeval_of(us);
  CHECK(select(0, NULL, NULL, NULL, &timeout) == 0);
  CHECK(timeout.tv_sec == 0 && timeout.tv_usec == 0);
}
CASE(select) { check_waits(wait_in_select, 40); }

static void wait_in_pselect(int64_t us) {
  const struct timespec timeout = timespec_of(us);
  const sigset_t all = all_signals();
  CHECK(pselect(0, NULL, NULL, NULL, &timeout, &all) == 0);
}
CASE(pselect) { check_waits(wait_in_pselect, 40); }

static void wait_in_epoll(int64_t us) {
  const int epoll = epoll_create1(0);
  const sigset_t none = {0};
  struct epoll_event event;
  CHECK(epoll_wait(epoll, &event, 1, us / 1000) == 0);
  compute();
  CHECK(epoll_pwait(epoll, &event, 1, 1, &none) == 0);
  close(epoll);
}
CASE(epoll_wait) { check_waits(wait_in_epoll, 1000); }

static void wait_in_sleeps(int64_t us) {
  const struct timespec length = timespec_of(us);
  CHECK(nanosleep(&length, NULL) == 0);
  compute();
  const struct timespec deadline = timespec_of(now_us() + us);
  CHECK(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == 0);
  compute();
  CHECK(usleep(us) == 0);
}
CASE(nanosleep) { check_waits(wait_in_sleeps, 40); }

static void wait_in_semaphore(int64_t us) {
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  struct timeval now;
  gettimeofday(&now, NULL);
  struct timespec deadline = timespec_of(now.tv_sec * 1000000 + now.tv_usec + us);
  CHECK(sem_timedwait(&semaphore, &deadline) == -1 && errno == ETIMEDOUT);
  compute();
  deadline = timespec_of(now_us() + us);
  CHECK(sem_clockwait(&semaphore, CLOCK_MONOTONIC, &deadline) == -1 && errno == ETIMEDOUT);
}
CASE(sem_timedwait) { check_waits(wait_in_semaphore, 40); }

static void wait_in_sigtimedwait(int64_t us) {
  const struct timespec timeout = timespec_of(us);
  const sigset_t set = only(SIGUSR1);
  CHECK(sigtimedwait(&set, NULL, &timeout) == -1 && errno == EAGAIN);
}
CASE(sigtimedwait) { check_waits(wait_in_sigtimedwait, 40); }

// With a timeout set, the kernel restarts none of these calls, whatever SA_RESTART says.
CASE(sockets_with_timeouts) {
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  const struct sockaddr_un any_name = {AF_UNIX};
  CHECK(bind(listener, &any_name, sizeof(sa_family_t)) == 0 && listen(listener, 1) == 0);
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
  const struct timeval timeout = timeval_of(1000);
  CHECK(setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
  CHECK(setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
  CHECK(setsockopt(sockets[0], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0);
  while (send(sockets[0], buffer, kPage, MSG_DONTWAIT) > 0) continue;
  in_background(compute);
  REPEAT_FOR_MS(400) {
    compute();
    CHECK(recv(sockets[0], buffer, 1, 0) == -1 && errno == EAGAIN);
    compute();
    CHECK(send(sockets[0], buffer, kPage, 0) == -1 && errno == EAGAIN);
    compute();
    CHECK(accept(listener, NULL, NULL) == -1 && errno == EAGAIN);
  }
}

// The kernel ends these early as soon as any signal is pending.
CASE(long_reads) {
  const int random_bytes = open("/dev/urandom", O_RDONLY);
  const int zeros = open("/dev/zero", O_RDONLY);
  REPEAT_FOR_MS(400) {
    CHECK(read(random_bytes, buffer, kBufferSize / 4) == kBufferSize / 4);
    CHECK(read(zeros, buffer, kBufferSize) == kBufferSize);
    CHECK(getrandom(buffer, kBufferSize / 4, 0) == kBufferSize / 4);
  }
}

static void* receive_whole_buffers(void* unused) {
  static char received[kBufferSize];
  for (ssize_t size; (size = recv(sockets[1], received, kBufferSize, MSG_WAITALL)) != 0;) CHECK(size == kBufferSize);
  return unused;
}

CASE(long_socket_transfers) {
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
  const pthread_t receiver = start_thread_with(receive_whole_buffers, NULL);
  REPEAT_FOR_MS(300) CHECK(write(sockets[0], buffer, kBufferSize) == kBufferSize);
  close(sockets[0]);
  join(receiver);
}

static void watch_errno(void) {
  for (int value = 1000; value < 1100; ++value) {
    *(volatile int*)&errno = value;
    spin_us(10);
    CHECK(*(volatile int*)&errno == value);
  }
}

static void* watch_errno_from_the_start(void* unused) {
  CHECK(errno == 0);
  watch_errno();
  return unused;
}

CASE(errno_kept) {
  in_background(watch_errno);
  REPEAT_FOR_MS(200) {
    watch_errno();
    join(start_thread_with(watch_errno_from_the_start, NULL));
  }
}

// A leaf function keeps `slots` in the red zone, below the stack pointer.
FRAME static double sum_in_red_zone(void) {
  volatile double slots[12];
  for (int i = 0; i < 12; ++i) slots[i] = i;
  double sum = 0;
  for (int i = 1; i < 1000000; ++i) sum += slots[i % 12] / i;
  return sum;
}

CASE(registers_and_red_zone_kept) {
  CHECK(fesetround(FE_UPWARD) == 0);
  const double first = sum_in_red_zone();
  REPEAT_FOR_MS(200) CHECK(sum_in_red_zone() == first && fegetround() == FE_UPWARD);
}

static void do_nothing(void) {}

// A signal makes the kernel start a fork again, so one that takes longer than the interval might never finish.
CASE(fork_of_a_large_process) {
  const size_t size = (size_t)512 << 20;
  char* memory = map_guarded(size);
  madvise(memory, size, MADV_NOHUGEPAGE);
  for (size_t offset = 0; offset < size; offset += kPage) memory[offset] = 1;
  in_background(compute);
  for (int i = 0; i < 5; ++i) CHECK(status_of_child(do_nothing) == 0);
}
