#include "platform/machine.h"

#include <gnu/libc-version.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "platform/clock.h"
#include "platform/launch.h"
#include "platform/linux/kernel_version.h"
#include "platform/linux/task_clock.h"
#include "platform/thread_inspector.h"

namespace strobo::platform {
namespace {

namespace fs = std::filesystem;

bool is_filtered() { return prctl(PR_GET_SECCOMP) > 0; }

// Some filters kill the caller, as systemd's do by default.
bool survives_opening_a_clock() {
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    open_task_clock(0, kSecond);
    _exit(0);
  }
  int status = 0;
  return child < 0 || waitpid(child, &status, 0) != child || !WIFSIGNALED(status);
}

Obstacle explain_refusal(int error) {
  int paranoia = 0;
  std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> paranoia;
  if (error == EACCES && paranoia > 2) {
    return {"kernel.perf_event_paranoid is " + std::to_string(paranoia),
            "Run `sudo sysctl kernel.perf_event_paranoid=2`, which lets users profile their own programs."};
  }
  if (is_filtered()) {
    return {"a seccomp filter forbids perf_event_open",
            "In Docker or Podman, add `--cap-add PERFMON`; under systemd, `SystemCallFilter=perf_event_open`."};
  }
  return {std::string("perf_event_open fails: ") + std::strerror(error), "The kernel must offer perf events."};
}

Finding examine_kernel() {
  utsname system{};
  uname(&system);
  const bool recent = kernel_version(system.release) >= KernelVersion(5, 10);
  return {"System", std::string("Linux ") + system.release + ", glibc " + gnu_get_libc_version(),
          recent ? "" : "Before Linux 5.10 a CPU timer can cut a system call short. Use a newer kernel in production."};
}

Finding examine_rate() {
  const std::optional<Obstacle> obstacle = warm_up_user_clocks();
  if (!obstacle) return {"Running threads", "sampled at up to 10 kHz, by perf clocks", ""};
  return {
      "Running threads",
      "sampled at up to " + std::to_string(kSecond / tick_period()) + " Hz, by CPU timers, since " + obstacle->cause,
      obstacle->remedy + " `--source thread` is fast without that, but can interrupt system calls."};
}

Finding examine_waits(ThreadInspector& inspector) {
  if (inspector.observe(own_thread_id()).has_position) return {"Blocked threads", "recorded with their stacks", ""};
  return {"Blocked threads", "recorded without stacks",
          "Mount this PID namespace's /proc, on a kernel that has /proc/PID/task/TID/syscall."};
}

Finding examine_scheduler(ThreadInspector& inspector) {
  if (inspector.time_runnable(own_thread_id())) return {"Runnable threads", "timed by the scheduler", ""};
  return {"Runnable threads", "estimated from samples", "Use a kernel built with CONFIG_SCHED_INFO."};
}

Finding examine_memory_reads() {
  int from = 1;
  int to = 0;
  const iovec local{&to, sizeof to};
  const iovec remote{&from, sizeof from};
  if (process_vm_readv(getpid(), &local, 1, &remote, 1, 0) > 0) return {"Fiber stacks", "read through the kernel", ""};
  return {"Fiber stacks", "probed page by page, which is slower and can race with munmap",
          "Allow process_vm_readv in the seccomp filter."};
}

Finding examine_timers() {
  constexpr rlim_t kPlenty = 4096;
  rlimit limit{};
  getrlimit(RLIMIT_SIGPENDING, &limit);
  if (limit.rlim_cur >= kPlenty) return {"Timers", "enough for thousands of threads", ""};
  return {"Timers", "at most " + std::to_string(limit.rlim_cur) + ", and each thread takes one", "Raise `ulimit -i`."};
}

Finding examine_agent() {
  const fs::path path = agent_path();
  std::error_code error;
  if (access(path.c_str(), R_OK) != 0) return {"Agent", "missing: " + path.string(), "Build or install Strobo again."};
  bool open_to_all = (fs::status(path, error).permissions() & fs::perms::others_read) != fs::perms::none;
  for (fs::path folder = path.parent_path(); folder != folder.root_path(); folder = folder.parent_path()) {
    open_to_all &= (fs::status(folder, error).permissions() & fs::perms::others_exec) != fs::perms::none;
  }
  return {"Agent", path,
          open_to_all
              ? ""
              : "To follow programs that are started under another user, install Strobo where all can read it."};
}

}  // namespace

std::optional<Obstacle> warm_up_user_clocks() {
  const long result = !is_filtered() || survives_opening_a_clock() ? open_task_clock(0, kSecond) : -EPERM;
  return result >= 0 ? std::nullopt : std::optional(explain_refusal(static_cast<int>(-result)));
}

std::vector<Finding> examine_machine() {
  ThreadInspector inspector;
  inspector.open(true);
  return {examine_kernel(),       examine_rate(),   examine_waits(inspector), examine_scheduler(inspector),
          examine_memory_reads(), examine_timers(), examine_agent()};
}

}  // namespace strobo::platform
