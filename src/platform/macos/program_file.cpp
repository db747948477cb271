// SIGNAL-SAFE.
#include "platform/program_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "platform/macos/context.h"
#include "platform/macos/protection.h"
#include "platform/posix/program_search.h"

namespace strobo::platform {
namespace {

bool copy_from_file(uint64_t file, uint64_t offset, void* out, size_t size) {
  return pread(static_cast<int>(file), out, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

// Sets `head` to the file's first bytes. For a script, the kind is only whether it may run.
ProgramKind inspect_file(const char* path, Head& head) {
  struct stat status{};
  if (const ProgramKind kind = check_access(path, status); kind != ProgramKind::kLoadsAgent) return kind;
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return ProgramKind::kPrivileged;
  head = {};
  read(file, head.data(), head.size() - 1);
  const ProgramKind kind = inspect_macho_file({copy_from_file, static_cast<uint64_t>(file), 0}, macho_processor());
  close(file);
  if (std::string_view(head.data()).starts_with("#!")) return ProgramKind::kLoadsAgent;
  if ((status.st_mode & (S_ISUID | S_ISGID)) != 0) return ProgramKind::kPrivileged;
  return (status.st_flags & SF_RESTRICTED) != 0 ? ProgramKind::kSystems : kind;
}

}  // namespace

ProgramKind check_access(const char* path, struct stat& status) {
  if (stat(path, &status) != 0) return errno == EACCES ? ProgramKind::kNotExecutable : ProgramKind::kMissing;
  return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? ProgramKind::kLoadsAgent : ProgramKind::kNotExecutable;
}

// An interpreter cannot be a script here.
ProgramKind inspect_program(const char* path) {
  Head head{}, interpreters{};
  const ProgramKind kind = inspect_file(path, head);
  if (!std::string_view(head.data()).starts_with("#!")) return kind;
  const ProgramKind inner = inspect_file(interpreter_of(head), interpreters);
  return std::string_view(interpreters.data()).starts_with("#!") ? ProgramKind::kNotExecutable : inner;
}

std::string_view why_unprofiled(ProgramKind kind) {
  switch (kind) {
    case ProgramKind::kSystems:
      return "is, or is run by, one of the programs that System Integrity Protection guards";
    case ProgramKind::kHardened:
      return "has the hardened runtime, or is sandboxed or restricted";
    case ProgramKind::kPrivileged:
      return "is setuid or setgid, or cannot be read";
    case ProgramKind::kForeign:
      return "is for another processor, for arm64e or for a simulator";
    default:
      return {};
  }
}

std::string_view remedy_for(ProgramKind kind) {
  switch (kind) {
    case ProgramKind::kSystems:
      return "Use a build that did not come with macOS, such as Homebrew's. For a script, give the interpreter as the "
             "command: /bin/sh and /usr/bin/env are guarded too.";
    case ProgramKind::kHardened:
      return "Profile a copy that `codesign --force --sign - FILE` has signed again, or link it with Strobo's library.";
    case ProgramKind::kPrivileged:
      return "Profile a plain copy of it, as a user who has the rights that it needs.";
    case ProgramKind::kForeign:
      return "Build it and Strobo for the same processor.";
    default:
      return "Check it with `ls -l` and `file`. A script must begin with #!.";
  }
}

}  // namespace strobo::platform
