// SIGNAL-SAFE.
#include "platform/linux/syscall_names.h"

#include "platform/linux/syscall.h"

namespace strobo::platform {

std::string_view syscall_name(long number) {
#define NAMED(call) \
  case SYS_##call:  \
    return #call;
  switch (number) {
    case 449:  // On every processor. musl 1.2.3 does not know it.
      return "futex_waitv";
      // clang-format off
    NAMED(read) NAMED(write) NAMED(close) NAMED(fstat) NAMED(lseek) NAMED(mmap) NAMED(mprotect) NAMED(munmap) NAMED(brk)
    NAMED(ioctl) NAMED(pread64) NAMED(pwrite64) NAMED(readv) NAMED(writev) NAMED(sched_yield) NAMED(mremap) NAMED(msync)
    NAMED(madvise) NAMED(nanosleep) NAMED(sendfile) NAMED(socket) NAMED(connect) NAMED(accept) NAMED(sendto)
    NAMED(recvfrom) NAMED(sendmsg) NAMED(recvmsg) NAMED(shutdown) NAMED(bind) NAMED(clone) NAMED(execve) NAMED(wait4)
    NAMED(semop) NAMED(msgsnd) NAMED(msgrcv) NAMED(fcntl) NAMED(flock) NAMED(fsync) NAMED(fdatasync) NAMED(truncate)
    NAMED(ftruncate) NAMED(chdir) NAMED(fchmod) NAMED(ptrace) NAMED(syslog) NAMED(rt_sigtimedwait) NAMED(rt_sigsuspend)
    NAMED(statfs) NAMED(fstatfs) NAMED(mlock) NAMED(mlockall) NAMED(sync) NAMED(mount) NAMED(umount2) NAMED(readahead)
    NAMED(getxattr) NAMED(lgetxattr) NAMED(futex) NAMED(sched_setaffinity) NAMED(io_destroy) NAMED(io_getevents)
    NAMED(io_submit) NAMED(getdents64) NAMED(restart_syscall) NAMED(semtimedop) NAMED(fadvise64) NAMED(clock_nanosleep)
    NAMED(epoll_ctl) NAMED(mq_timedsend) NAMED(mq_timedreceive) NAMED(waitid) NAMED(openat) NAMED(mkdirat)
    NAMED(newfstatat) NAMED(unlinkat) NAMED(renameat) NAMED(linkat) NAMED(readlinkat) NAMED(faccessat) NAMED(pselect6)
    NAMED(ppoll) NAMED(unshare) NAMED(splice) NAMED(tee) NAMED(sync_file_range) NAMED(vmsplice) NAMED(utimensat)
    NAMED(epoll_pwait) NAMED(fallocate) NAMED(accept4) NAMED(preadv) NAMED(pwritev) NAMED(recvmmsg) NAMED(syncfs)
    NAMED(sendmmsg) NAMED(setns) NAMED(process_vm_readv) NAMED(renameat2) NAMED(getrandom) NAMED(bpf) NAMED(membarrier)
    NAMED(copy_file_range) NAMED(preadv2) NAMED(pwritev2) NAMED(statx) NAMED(io_pgetevents) NAMED(io_uring_enter)
    NAMED(io_uring_register) NAMED(clone3) NAMED(close_range) NAMED(openat2) NAMED(epoll_pwait2)
    STROBO_OLDER_SYSCALLS(NAMED)
          // clang-format on
          default : return {};
  }
#undef NAMED
}

}  // namespace strobo::platform
