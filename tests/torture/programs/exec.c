// Ways to run another program. It sees the environment that it was given, and is profiled too.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

static char* const no_variables[] = {NULL};

FRAME static void work_after_exec(void) {
  spin_us(kWorkUs);
  expect_samples("work_after_exec");
}

UNLISTED_CASE(after_exec) { work_after_exec(); }

UNLISTED_CASE(print_environment) {
  for (char** entry = environ; *entry; ++entry) puts(*entry);
  work_after_exec();
}

static char** arguments_for(const char* name) {
  static char* arguments[3];
  arguments[0] = (char*)program_path;
  arguments[1] = (char*)name;
  return arguments;
}

static const char* shell_command_for(const char* name) {
  static char command[128];
  CHECK(setenv("PROGRAM", program_path, 1) == 0);
  snprintf(command, sizeof command, "\"$PROGRAM\" %s", name);
  return command;
}

CASE(exec_with_an_empty_environment) {
  CHECK(execve(program_path, arguments_for("print_environment"), no_variables) == 0);
}

CASE(exec_with_a_null_environment) {
  clearenv();
  CHECK(execv(program_path, arguments_for("print_environment")) == 0);
}

CASE(exec_with_its_own_environment) {
  char* const variables[] = {"B=2", "LD_PRELOAD=", "A=1", NULL};
  CHECK(execle(program_path, program_path, "print_environment", NULL, variables) == 0);
}

CASE(exec_through_env_i) {
  CHECK(system("env -i env") == 0);
  CHECK(execlp("env", "env", "-i", program_path, "print_environment", NULL) == 0);
}

CASE(exec_by_descriptor) {
  CHECK(fexecve(open(program_path, O_RDONLY | O_CLOEXEC), arguments_for("after_exec"), no_variables) == 0);
}

static void* exec_from_here(void* unused) { exec_case("after_exec"); }

CASE(exec_from_another_thread) {
  in_background(compute);
  start_thread_with(exec_from_here, NULL);
  for (;;) compute();
}

// A timer or a pending signal that outlives exec kills a program that has no handler for it.
static void exec_while_busy(void) {
  spin_us(1000);
  execve("/bin/true", arguments_for("ignored"), no_variables);
  _exit(1);
}

CASE(exec_while_samples_are_due) { REPEAT_FOR_MS(300) CHECK(status_of_child(exec_while_busy) == 0); }

CASE(failed_exec) {
  in_background(compute);
  REPEAT_FOR_MS(100) {
    CHECK(execl("/no/such/program", "program", NULL) == -1 && errno == ENOENT);
    CHECK(execvp("no-such-program", arguments_for("ignored")) == -1 && (errno == ENOENT || errno == EACCES));
    CHECK(execv("/", arguments_for("ignored")) == -1 && errno == EACCES);
    CHECK(!is_blocked(SIGURG));
  }
  join(start_thread_with(working_thread, NULL));
}

CASE(exec_of_a_script_without_a_shebang) {
  const int script = open("script", O_WRONLY | O_CREAT, 0700);
  CHECK(dprintf(script, "exec %s\n", shell_command_for("after_exec")) > 0 && close(script) == 0);
  CHECK(execvp("./script", arguments_for("ignored")) == 0);
}

CASE(posix_spawn) {
  in_background(compute);
  pid_t child = 0;
  REPEAT_FOR_MS(100) {
    CHECK(posix_spawnp(&child, "true", NULL, NULL, arguments_for("ignored"), environ) == 0 && wait_for(child) == 0);
    CHECK(posix_spawn(&child, "/no/such/program", NULL, NULL, arguments_for("ignored"), environ) == ENOENT);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addclosefrom_np(&actions, 3);
  CHECK(posix_spawn(&child, program_path, &actions, NULL, arguments_for("print_environment"), no_variables) == 0);
  CHECK(wait_for(child) == 0);
}

static void run_shell(void) { CHECK(WEXITSTATUS(system("exit 7")) == 7); }

CASE(system) {
  CHECK(system(NULL) != 0);
  CHECK(WTERMSIG(system("kill -INT $$")) == SIGINT);
  CHECK(system("kill -INT $PPID") == 0);  // The caller ignores it while it waits.
  CHECK(system(shell_command_for("after_exec")) == 0);
  in_background(run_shell);
  REPEAT_FOR_MS(100) run_shell();
  stop_background();
  CHECK(signal(SIGINT, SIG_DFL) == SIG_DFL);
#ifndef __aarch64__  // Debian 12's glibc for cross builds itself leaves it blocked after two calls at once.
  CHECK(!is_blocked(SIGCHLD));
#endif
}

CASE(system_after_clearenv) {
  clearenv();
  CHECK(system("unset PWD OLDPWD SHLVL; /usr/bin/env -u _") == 0);
  CHECK(environ == NULL);
  CHECK(system(shell_command_for("after_exec")) == 0);
}

CASE(popen) {
  // The second child must not hold the first one's pipe open.
  FILE* first = popen("cat", "w");
  FILE* second = popen("cat; exit 3", "w");
  CHECK(first && second && fputs("first\n", first) >= 0 && pclose(first) == 0 && WEXITSTATUS(pclose(second)) == 3);
  FILE* output = popen(shell_command_for("after_exec"), "re");
  for (char line[256]; fgets(line, sizeof line, output);) fputs(line, stdout);
  CHECK(pclose(output) == 0);
}

// preload.c defines these.
static void check_preload_in_force(void) {
  CHECK(gethostid() == 1234);
  int (*threads_seen)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "threads_seen_by_preload");
  const int before = threads_seen();
  join(start_thread_with(working_thread, NULL));
  CHECK(threads_seen() == before + 1);
}

UNLISTED_CASE(preload_after_exec) {
  check_preload_in_force();
  work_after_exec();
}

UNLISTED_CASE(preload_of_the_user) {
  check_preload_in_force();
  CHECK(system(shell_command_for("preload_after_exec")) == 0);
}

CASE(preload_set_by_the_program) {
  CHECK(setenv("LD_PRELOAD", "$ORIGIN/plugins/libpreload.so", 1) == 0);
  exec_case("preload_after_exec");
}
