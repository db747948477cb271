// Programs that change who they are or what they can see.
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "case.h"

enum { kNobody = 65534 };

static void drop_privileges(void) {
  if (setgroups(0, NULL) != 0 || setgid(kNobody) != 0 || setuid(kNobody) != 0) skip("needs root");
}

// A thread that stayed root would share its memory with the rest.
static void check_every_thread_has(const char* wanted) {
  glob_t threads;
  CHECK(glob("/proc/self/task/*/status", 0, NULL, &threads) == 0);
  for (size_t i = 0; i < threads.gl_pathc; ++i) {
    char status[4 * kPage] = {0};
    const int file = open(threads.gl_pathv[i], O_RDONLY);
    if (read(file, status, sizeof status - 1) > 0) CHECK(strstr(status, wanted) != NULL);
    close(file);
  }
  globfree(&threads);
}

CASE(dropping_privileges) {
  in_background(compute);
  drop_privileges();
  check_every_thread_has("Uid:\t65534\t65534\t65534\t65534\n");
  check_every_thread_has("Gid:\t65534\t65534\t65534\t65534\n");
  CHECK(setuid(0) == -1 && errno == EPERM);
  join(start_thread_with(working_thread, NULL));
  CHECK(status_of_child(work_in_child) == 0);
}

CASE(dropping_privileges_for_a_while) {
  in_background(compute);
  REPEAT_FOR_MS(100) {
    if (geteuid() != 0 || seteuid(kNobody) != 0) skip("needs root");
    compute();
    CHECK(seteuid(0) == 0);
  }
  CHECK(setresuid(kNobody, kNobody, kNobody) == 0);
  check_every_thread_has("Uid:\t65534\t65534\t65534\t65534\n");
}

// The loader would complain on stderr of a library that the new user cannot read.
CASE(dropping_privileges_then_running_a_shell) {
  drop_privileges();
  work_at_end();
  CHECK(dup2(STDOUT_FILENO, STDERR_FILENO) == STDERR_FILENO && chdir("/") == 0);
  CHECK(execl("/bin/sh", "sh", "-c", "id -u", NULL) == 0);
}

CASE(dropping_privileges_then_exec) {
  drop_privileges();
  if (access(program_path, X_OK) != 0) skip("other users cannot read the build folder");
  exec_case("after_exec");
}

CASE(not_dumpable) {
  CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
  join(start_thread_with(working_thread, NULL));
  CHECK(status_of_child(work_in_child) == 0);
  CHECK(prctl(PR_GET_DUMPABLE) == 0);
}

CASE(chroot) {
  if (chroot(".") != 0) skip("needs root");
  CHECK(chdir("/") == 0);
  join(start_thread_with(working_thread, NULL));
  CHECK(status_of_child(work_in_child) == 0);
}

// The kernel refuses this to a process that has a second thread.
static int thread_count(void) {
  struct stat status;
  const int proc = open("/proc/", O_RDONLY | O_DIRECTORY);
  CHECK(fstatat(proc, "self/task/", &status, 0) == 0 && close(proc) == 0);
  return (int)status.st_nlink - 2;
}

static void check_is_alone(void) { CHECK(thread_count() == 1); }

// As Chromium does before each fork of its zygote, and before it enters a sandbox.
CASE(insists_on_a_single_thread) {
  check_is_alone();
  CHECK(status_of_child(check_is_alone) == 0);
  in_background(compute);
  CHECK(thread_count() == 2);
}

CASE(unshare_user_namespace) {
  compute();
  if (unshare(CLONE_NEWUSER) != 0) skip("user namespaces are not allowed");
  join(start_thread_with(working_thread, NULL));
}

// After this the kernel refuses new threads, and the first child has process id 1.
CASE(unshare_pid_namespace) {
  if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0) skip("user namespaces are not allowed");
  CHECK(status_of_child(work_in_child) == 0);
}
