// Every system call that Strobo makes inside a profiled process. A test holds the list against the sources.
// SIGNAL-SAFE.
#pragma once

#include <sys/syscall.h>

#include <array>

namespace strobo::platform {

// clang-format off
constexpr auto kOwnSyscalls = std::to_array<int>({
    SYS_clock_getres, SYS_clock_gettime, SYS_clone, SYS_close, SYS_close_range, SYS_connect, SYS_dup3, SYS_exit,
    SYS_exit_group, SYS_faccessat, SYS_fcntl, SYS_fstat, SYS_futex, SYS_getcwd, SYS_getdents64, SYS_getgid,
    SYS_getpid, SYS_getppid, SYS_getresuid, SYS_getrusage, SYS_gettid, SYS_getuid, SYS_getxattr, SYS_ioctl, SYS_lseek, SYS_madvise,
    SYS_mmap, SYS_mprotect, SYS_munmap, SYS_newfstatat, SYS_openat, SYS_perf_event_open, SYS_prctl, SYS_pread64,
    SYS_prlimit64, SYS_process_vm_readv, SYS_read, SYS_readlinkat, SYS_recvmsg, SYS_rt_sigaction,
    SYS_rt_sigpending, SYS_rt_sigprocmask, SYS_rt_sigqueueinfo, SYS_rt_sigreturn, SYS_rt_sigtimedwait, SYS_rt_tgsigqueueinfo,
    SYS_sendto, SYS_set_robust_list, SYS_setsockopt, SYS_shmat, SYS_shmctl, SYS_shmdt, SYS_sigaltstack, SYS_socket,
    SYS_tgkill, SYS_timer_create, SYS_timer_delete, SYS_timer_settime, SYS_uname, SYS_unshare});

// The control makes these too, some of them through the C library's threads and allocator.
constexpr auto kControlSyscalls = std::to_array<int>({
    SYS_accept4, SYS_bind, SYS_brk, SYS_clone3, SYS_fchmod, SYS_flock, SYS_geteuid, SYS_getpgid, SYS_getsockopt,
    SYS_listen, SYS_mkdirat, SYS_mremap, SYS_ppoll, SYS_renameat, SYS_rseq, SYS_sendmsg, SYS_signalfd4, SYS_unlinkat});
// clang-format on

// Strobo copes when one of the others is refused.
constexpr auto kEssentialSyscalls = std::to_array<int>(
    {SYS_exit, SYS_futex, SYS_getpid, SYS_gettid, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack});

}  // namespace strobo::platform
