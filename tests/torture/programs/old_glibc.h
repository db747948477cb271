// What the programs call and glibc 2.28 lacks, for the build that tests the tarball.
#pragma once

#include <features.h>

#if !__GLIBC_PREREQ(2, 34)
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define strerrorname_np strerror
#define sigabbrev_np strsignal
#define gettid() ((pid_t)syscall(SYS_gettid))
#define _Fork() ((pid_t)syscall(SYS_fork))
#define pthread_attr_setsigmask_np(attributes, mask) ((void)(mask), skip("no pthread_attr_setsigmask_np"), 0)

static inline void closefrom(int first) {
  for (long limit = sysconf(_SC_OPEN_MAX); first < limit; ++first) close(first);
}

static inline void posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t* actions, int first) {
  for (; first < 256; ++first) posix_spawn_file_actions_addclose(actions, first);
}

static inline int sem_clockwait(sem_t* semaphore, clockid_t clock, const struct timespec* deadline) {
  const long second = 1000000000;
  struct timespec given, real;
  clock_gettime(clock, &given);
  clock_gettime(CLOCK_REALTIME, &real);
  const long end =
      (real.tv_sec + deadline->tv_sec - given.tv_sec) * second + real.tv_nsec + deadline->tv_nsec - given.tv_nsec;
  real.tv_sec = end / second;
  real.tv_nsec = end % second;
  return sem_timedwait(semaphore, &real);
}
#endif
