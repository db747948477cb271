// SIGNAL-SAFE.
#include "platform/program_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "platform/linux/syscall.h"
#include "platform/posix/program_search.h"

namespace strobo::platform {
namespace {

bool gains_rights(const char* path, const struct stat& status) {
  constexpr mode_t kSetsGroup = S_ISGID | S_IXGRP;
  const long user = sys(SYS_getuid);
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != user) ||
         ((status.st_mode & kSetsGroup) == kSetsGroup && status.st_gid != sys(SYS_getgid)) ||
         (user != 0 && sys(SYS_getxattr, path, "security.capability", nullptr, 0) > 0);
}

// Overwrites `head`.
ProgramKind inspect_elf(long file, std::string_view path, Head& head) {
  Elf64_Ehdr header{};
  __builtin_memcpy(&header, head.data(), sizeof header);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != kElfMachine) return ProgramKind::kForeign;
  for (size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (sys(SYS_pread64, file, &segment, sizeof segment, header.e_phoff + index * sizeof segment) <= 0) break;
    if (segment.p_type != PT_INTERP) continue;
    head = {};
    sys(SYS_pread64, file, head.data(), head.size() - 1, segment.p_offset);
    return std::string_view(head.data()).ends_with(kOurLoader) ? ProgramKind::kLoadsAgent : ProgramKind::kForeign;
  }
  return path.ends_with(kOurLoader) ? ProgramKind::kLoadsAgent : ProgramKind::kStatic;
}

ProgramKind inspect(const char* path, int scripts_left) {
  struct stat status{};
  if (const ProgramKind kind = check_access(path, status); kind != ProgramKind::kLoadsAgent) return kind;
  Head head{};
  const long file = sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file >= 0) sys(SYS_read, file, head.data(), head.size() - 1);
  const std::string_view start(head.data(), SELFMAG);
  const bool is_script = start.starts_with("#!");
  const ProgramKind kind = start == ELFMAG ? inspect_elf(file, path, head) : ProgramKind::kLoadsAgent;
  if (file >= 0) sys(SYS_close, file);
  if (is_script) return scripts_left == 0 ? kind : inspect(interpreter_of(head), scripts_left - 1);
  return kind == ProgramKind::kLoadsAgent && gains_rights(path, status) ? ProgramKind::kPrivileged : kind;
}

}  // namespace

ProgramKind check_access(const char* path, struct stat& status) {
  if (const long error = sys(SYS_newfstatat, AT_FDCWD, path, &status, 0); error != 0) {
    return error == -EACCES ? ProgramKind::kNotExecutable : ProgramKind::kMissing;
  }
  const bool runs = S_ISREG(status.st_mode) && sys(SYS_faccessat, AT_FDCWD, path, X_OK) != -EACCES;
  return runs ? ProgramKind::kLoadsAgent : ProgramKind::kNotExecutable;
}

ProgramKind inspect_program(const char* path) {
  constexpr int kMostNestedScripts = 4;
  return inspect(path, kMostNestedScripts);
}

std::string_view why_unprofiled(ProgramKind kind) {
  switch (kind) {
    case ProgramKind::kStatic:
      return "is statically linked";
    case ProgramKind::kPrivileged:
      return "is setuid, setgid or has file capabilities";
    case ProgramKind::kForeign:
      return kIsForeign;
    default:
      return {};
  }
}

std::string_view remedy_for(ProgramKind kind) {
  if (kind == ProgramKind::kNotExecutable) return "Check it with `ls -l`.";
  if (kind == ProgramKind::kStatic) return "Link it dynamically (Go: -ldflags=-linkmode=external).";
  if (kind == ProgramKind::kForeign) return "Build it for this processor and glibc.";
  return "Profile a plain copy of it, as a user who has the rights that it needs (for sudo: sudo strobo record).";
}

}  // namespace strobo::platform
