// By the files in /proc/self/task. SIGNAL-SAFE.
#include "platform/thread_inspector.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utility>

#include "platform/linux/signals.h"
#include "platform/linux/syscall.h"
#include "platform/linux/syscall_names.h"
#include "platform/linux/task_clock.h"
#include "platform/memory.h"
#include "platform/text_buffer.h"

namespace strobo::platform {
namespace {

// What follows `label` in a status file; empty if it is not there.
std::string_view status_value(std::string_view status, std::string_view label) {
  const size_t position = status.find(label);
  status.remove_prefix(position == std::string_view::npos ? status.size() : position + label.size());
  return status;
}

// The fields of a stat file from the third, the state, on. The name before them may hold anything.
std::string_view stat_fields(std::string_view stat) {
  const size_t name_end = stat.rfind(')');
  stat.remove_prefix(name_end == std::string_view::npos ? stat.size() : std::min(name_end + 2, stat.size()));
  return stat;
}

// "NUMBER ARGUMENT... SP PC" in a system call, or "-1 SP PC" outside one.
Observation parse_blocked(std::string_view text) {
  Observation seen{.state = Observation::State::kBlocked, .in_system_call = text[0] != '-'};
  const uint64_t number = leading_number(take_until(text, ' '));
  for (const unsigned dwarf_number : kArgumentRegisters) {
    if (!seen.in_system_call) break;
    seen.arguments[seen.argument_count++] = {dwarf_number, leading_number(take_until(text, ' '), 16)};
  }
  seen.sp = leading_number(take_until(text, ' '), 16);
  seen.pc = leading_number(text, 16);
  seen.has_position = seen.pc != 0;
  TextBuffer cause(seen.cause);
  if (!seen.in_system_call) {
    cause.add(seen.has_position ? "page fault" : "");
  } else if (const std::string_view name = syscall_name(static_cast<long>(number)); !name.empty()) {
    cause.add(name);
  } else {
    cause.add("system call ").add(number);
  }
  return seen;
}

bool waits_under_own_mask(const Observation& seen) {
  const std::string_view call = seen.cause.data();
  const auto has_argument = [&](size_t index) { return seen.arguments[index].value != 0; };
  return call == "rt_sigtimedwait" || call == "rt_sigsuspend" || (call == "ppoll" && has_argument(3)) ||
         (call.starts_with("epoll_pwait") && has_argument(4)) || (call == "pselect6" && has_argument(5));
}

}  // namespace

bool ThreadInspector::open(bool has_descriptors) {
  folder_ = -1;
  call_files_ = scheduler_files_ = {};
  kept_below_ = first_clock_descriptor() - 2;
  if (!has_descriptors) return false;
  // A /proc from another PID namespace knows our threads by other numbers.
  const long size = sys(SYS_readlinkat, AT_FDCWD, "/proc/self", buffer_.data(), buffer_.size());
  if (size <= 0 || leading_number({buffer_.data(), static_cast<size_t>(size)}) != process_id()) return false;
  folder_ = static_cast<int>(sys(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return folder_ >= 0;
}

std::string_view ThreadInspector::read(int descriptor) {
  const long size = sys(SYS_pread64, descriptor, buffer_.data(), buffer_.size(), 0);
  return {buffer_.data(), size < 0 ? 0 : static_cast<size_t>(size)};
}

std::string_view ThreadInspector::read(ThreadId thread, std::string_view file, OpenFiles* kept) {
  if (folder_ < 0) return {};
  OpenFile* place = kept != nullptr ? &(*kept)[thread % kept->size()] : nullptr;
  if (place != nullptr && place->thread != 0) {
    const std::string_view text = place->thread == thread ? read(place->descriptor) : "";
    if (!text.empty()) return text;
    sys(SYS_close, std::exchange(*place, {}).descriptor);
  }
  std::array<char, 32> path{};
  const auto descriptor =
      static_cast<int>(sys(SYS_openat, folder_, TextBuffer(path).add(thread).add("/").add(file).c_str(), O_RDONLY));
  if (descriptor < 0) return {};
  const std::string_view text = read(descriptor);
  if (place != nullptr && descriptor < kept_below_) {
    *place = {thread, descriptor};
  } else {
    sys(SYS_close, descriptor);
  }
  return text;
}

Observation ThreadInspector::observe(ThreadId thread) {
  if (const std::string_view text = read(thread, "syscall", &call_files_); !text.empty()) {
    return text[0] == 'r' ? Observation{.state = Observation::State::kOnOrWaitingForCore} : parse_blocked(text);
  }
  // That file is closed to a process that has changed its user, or made itself undumpable.
  const std::string_view fields = stat_fields(read(thread, "stat"));
  if (fields.empty()) return {};
  if (fields[0] == 'R') return {.state = Observation::State::kOnOrWaitingForCore};
  return {.state = Observation::State::kBlocked, .refused = fields[0] != 'Z' && fields[0] != 'X'};
}

std::optional<int64_t> ThreadInspector::time_runnable(ThreadId thread) {
  std::string_view text = read(thread, "schedstat", &scheduler_files_);
  take_until(text, ' ');
  const uint64_t waited = leading_number(take_until(text, ' '));
  // A kernel that keeps no count says that the thread has never had a turn.
  if (leading_number(text) == 0) return std::nullopt;
  return static_cast<int64_t>(waited);
}

std::optional<uint64_t> ThreadInspector::voluntary_switches(ThreadId thread) {
  const std::string_view value = status_value(read(thread, "status"), "\nvoluntary_ctxt_switches:");
  return value.empty() ? std::nullopt : std::optional(leading_number(value));
}

std::optional<ThreadName> ThreadInspector::name(ThreadId thread) {
  std::string_view text = read(thread, "comm");
  if (text.empty()) return std::nullopt;
  text.remove_suffix(1);
  ThreadName name;
  TextBuffer(name.text).add(text);
  return name;
}

std::optional<bool> ThreadInspector::accepts_interrupts(ThreadId thread) {
  const bool was_masked = waits_under_own_mask(observe(thread));
  const std::string_view blocked = status_value(read(thread, "status"), "\nSigBlk:");
  if (blocked.empty()) return std::nullopt;
  if ((leading_number(blocked, 16) & signal_bit(sampling_signal())) != 0) return false;
  return was_masked || waits_under_own_mask(observe(thread)) ? std::nullopt : std::optional(true);
}

uint64_t ThreadInspector::resident_bytes() {
  std::string_view text = read(own_thread_id(), "statm");
  take_until(text, ' ');
  return leading_number(text) * page_size();
}

size_t ThreadInspector::count() const {
  struct stat status{};
  return folder_ >= 0 && sys(SYS_fstat, folder_, &status) == 0 && status.st_nlink > 2 ? status.st_nlink - 2 : 0;
}

std::span<ThreadId> ThreadInspector::list(std::span<ThreadId> threads) {
  size_t found = 0;
  if (folder_ < 0 || sys(SYS_lseek, folder_, 0, SEEK_SET) != 0) return {};
  for (long size = 0; (size = sys(SYS_getdents64, folder_, buffer_.data(), buffer_.size())) > 0;) {
    uint16_t length = 0;
    for (const char* entry = buffer_.data(); entry < buffer_.data() + size; entry += length) {
      __builtin_memcpy(&length, entry + offsetof(dirent, d_reclen), sizeof length);
      const uint64_t thread = leading_number(entry + offsetof(dirent, d_name));
      if (thread != 0 && found < threads.size()) threads[found++] = static_cast<ThreadId>(thread);
    }
  }
  return threads.first(found);
}

std::optional<int> ThreadInspector::main_thread_exit_status() {
  std::string_view fields = stat_fields(read(static_cast<ThreadId>(process_id()), "stat"));
  if (fields.empty() || fields[0] != 'Z') return std::nullopt;
  constexpr int kStateField = 3, kExitCodeField = 52;
  for (int field = kStateField; field < kExitCodeField; ++field) take_until(fields, ' ');
  return WEXITSTATUS(static_cast<int>(leading_number(fields)));
}

}  // namespace strobo::platform
