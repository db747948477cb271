// The functions that the agent stands in front of, and how it does so. SIGNAL-SAFE once libc() has been called.
#pragma once

#include <grp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

// The C library exports these, and declares them only for fortified builds or not at all.
extern "C" {
int __ppoll_chk(pollfd* files, nfds_t count, const timespec* timeout, const sigset_t* mask, size_t size);
[[noreturn]] void __longjmp_chk(sigjmp_buf place, int value) noexcept;
int __sigaction(int number, const struct sigaction* action, struct sigaction* old) noexcept;
int __libc_start_main(void* main, int count, char** arguments, void* init, void* fini, void* loader_fini,
                      void* stack_end);
int capset(void* header, const void* data) noexcept;
#if __GLIBC_PREREQ(2, 33)
int __fxstatat(int version, int folder, const char* path, struct stat* status, int flags) noexcept;
int __fxstatat64(int version, int folder, const char* path, struct stat64* status, int flags) noexcept;
#endif
#if !__GLIBC_PREREQ(2, 35)
int tgkill(pid_t process, pid_t thread, int number);
int execveat(int folder, const char* path, char* const arguments[], char* const environment[], int flags) noexcept;
int epoll_pwait2(int file, epoll_event* events, int count, const timespec* timeout, const sigset_t* mask);
#endif
}

// Begins the definition that the program reaches when it calls `name`.
#define STROBO_INTERPOSE(result, name, ...)                                                           \
  extern "C" __attribute__((visibility("default"))) result strobo_##name(__VA_ARGS__) __asm__(#name); \
  result strobo_##name(__VA_ARGS__)

// clang-format off
#define STROBO_LIBC_FUNCTIONS(F) \
  F(sigaction) F(signal) F(sysv_signal) F(sigaltstack) F(__longjmp_chk) F(siglongjmp) \
  F(pthread_sigmask) F(sigpending) F(signalfd) F(raise) F(pthread_kill) F(pthread_sigqueue) F(tgkill) \
  F(sigtimedwait) F(sigsuspend) F(ppoll) F(__ppoll_chk) F(pselect) F(epoll_pwait) F(epoll_pwait2) \
  F(setcontext) F(swapcontext) F(timer_create) \
  F(pthread_create) F(thrd_create) F(pthread_setname_np) F(prctl) F(syscall) F(_exit) F(__libc_start_main) \
  F(execve) F(execvpe) F(execveat) F(fexecve) F(posix_spawn) F(posix_spawnp) F(system) F(popen) \
  F(setuid) F(seteuid) F(setreuid) F(setresuid) F(setgid) F(setegid) F(setregid) F(setresgid) \
  F(setgroups) F(initgroups) F(capset) F(unshare) F(setns) \
  F(fstatat) F(fstatat64) F(__fxstatat) F(__fxstatat64)
// clang-format on

namespace strobo::agent {

// The next definition of each: usually the C library's.
struct Libc {
#define STROBO_MEMBER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses): it declares a member.
  STROBO_LIBC_FUNCTIONS(STROBO_MEMBER)
#undef STROBO_MEMBER
};

const Libc& libc();

}  // namespace strobo::agent
