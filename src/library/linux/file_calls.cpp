// Hooks that make a marker of each use of a file. All their arguments and results are words, so one kind of hook passes
// on any of them. A handler may call these, so they take no lock and allocate nothing.
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "c_library.h"
#include "library/file_markers.h"
#include "platform/compiler.h"
#include "platform/linux/syscall.h"
#include "platform/memory.h"
#include "platform/redirection.h"
#include "platform/text_buffer.h"

namespace strobo::library {
namespace {

using Arguments = std::array<long, 6>;

// Which arguments name the file.
enum class Subject : uint8_t { kPath, kFolderAndPath, kDescriptor, kStream, kFourthStream };
enum class Result : uint8_t { kStatus, kBytes, kItems, kPointer };

struct FileCall {
  std::string_view name;
  char marker[6];  // Not a pointer, which would take a relocation.
  Subject subject;
  Result result;
  uint8_t first_argument = 0;
};

constexpr FileCall opening(std::string_view name, Subject subject = Subject::kPath, Result result = Result::kStatus) {
  return {name, "open", subject, result};
}
constexpr FileCall reading(std::string_view name) { return {name, "read", Subject::kDescriptor, Result::kBytes}; }
constexpr FileCall writing(std::string_view name) { return {name, "write", Subject::kDescriptor, Result::kBytes}; }
constexpr FileCall syncing(std::string_view name) { return {name, "fsync", Subject::kDescriptor, Result::kStatus}; }
constexpr FileCall asking(std::string_view name, Subject subject) { return {name, "stat", subject, Result::kStatus}; }
// A program that was built for glibc before 2.33 calls these instead, with a version first.
constexpr FileCall asking_old(std::string_view name, Subject subject) {
  return {name, "stat", subject, Result::kStatus, 1};
}

// clang-format off
constexpr auto kCalls = std::to_array<FileCall>({
    opening("open"), opening("open64"), opening("__open_2"), opening("__open64_2"), opening("creat"), opening("creat64"),
    opening("openat", Subject::kFolderAndPath), opening("openat64", Subject::kFolderAndPath),
    opening("__openat_2", Subject::kFolderAndPath), opening("__openat64_2", Subject::kFolderAndPath),
    opening("fopen", Subject::kPath, Result::kPointer), opening("fopen64", Subject::kPath, Result::kPointer),
    reading("read"), reading("__read_chk"), reading("pread"), reading("pread64"), reading("__pread_chk"),
    reading("__pread64_chk"), reading("readv"), reading("preadv"), reading("preadv64"),
    writing("write"), writing("pwrite"), writing("pwrite64"), writing("writev"), writing("pwritev"), writing("pwritev64"),
    {"fread", "read", Subject::kFourthStream, Result::kItems}, {"fwrite", "write", Subject::kFourthStream, Result::kItems},
    {"fflush", "write", Subject::kStream, Result::kStatus},
    syncing("fsync"), syncing("fdatasync"),
    asking("stat", Subject::kPath), asking("stat64", Subject::kPath), asking("lstat", Subject::kPath),
    asking("lstat64", Subject::kPath), asking("fstat", Subject::kDescriptor), asking("fstat64", Subject::kDescriptor),
    asking("fstatat", Subject::kFolderAndPath), asking("fstatat64", Subject::kFolderAndPath),
    asking("statx", Subject::kFolderAndPath),
    asking_old("__xstat", Subject::kPath), asking_old("__xstat64", Subject::kPath),
    asking_old("__lxstat", Subject::kPath), asking_old("__lxstat64", Subject::kPath),
    asking_old("__fxstat", Subject::kDescriptor), asking_old("__fxstat64", Subject::kDescriptor),
    asking_old("__fxstatat", Subject::kFolderAndPath), asking_old("__fxstatat64", Subject::kFolderAndPath)});
// clang-format on

// Each is written once, before its hook can be called.
constinit std::array<void*, kCalls.size()> originals{};

FILE* stream_of(const FileCall& call, const Arguments& arguments) {
  return reinterpret_cast<FILE*>(arguments[call.subject == Subject::kStream ? 0 : 3]);
}

// A stream's buffer serves most of its calls.
bool reaches_system(const FileCall& call, const Arguments& arguments) {
  if (call.subject != Subject::kStream && call.subject != Subject::kFourthStream) return true;
  FILE* stream = stream_of(call, arguments);
  if (stream == nullptr) return false;
  if (call.subject == Subject::kStream) return platform::has_unwritten_bytes(stream);
  const long room = call.name == "fread" ? platform::bytes_to_read(stream) : platform::room_to_write(stream);
  return arguments[1] * arguments[2] > room;
}

// Empty for a pipe, a socket or a device.
std::string_view path_of_descriptor(int descriptor, std::span<char> buffer) {
  struct stat status{};
  if (platform::sys(SYS_fstat, descriptor, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
    return {};
  std::array<char, 48> link{};
  platform::TextBuffer(link).add("/proc/thread-self/fd/").add(static_cast<uint64_t>(descriptor));
  const long size = platform::sys(SYS_readlinkat, AT_FDCWD, link.data(), buffer.data(), buffer.size());
  return size > 0 ? std::string_view(buffer.data(), size) : "[unknown file]";
}

// The program's pointer may be a bad one.
std::string_view path_from(int folder, long path, std::span<char> buffer) {
  char first = '\0';
  platform::read_value(path, first);
  size_t size = 0;
  if (first == '\0') return path_of_descriptor(folder, buffer);
  if (first != '/') {
    size = folder == AT_FDCWD ? std::max(platform::sys(SYS_getcwd, buffer.data(), buffer.size() / 2) - 1, 0L)
                              : path_of_descriptor(folder, buffer.first(buffer.size() / 2)).size();
    if (size != 0 && buffer[size - 1] != '/') buffer[size++] = '/';
  }
  std::string_view text(buffer.data(), size + platform::read_memory(path, &buffer[size], buffer.size() - size));
  return platform::take_until(text, '\0');
}

std::string_view path_of(const FileCall& call, const Arguments& arguments, std::span<char> buffer) {
  const long first = arguments[call.first_argument], second = arguments[call.first_argument + 1];
  if (call.subject == Subject::kPath) return path_from(AT_FDCWD, first, buffer);
  if (call.subject == Subject::kFolderAndPath) return path_from(static_cast<int>(first), second, buffer);
  const bool is_stream = call.subject != Subject::kDescriptor;
  return path_of_descriptor(is_stream ? platform::descriptor_of(stream_of(call, arguments)) : static_cast<int>(first),
                            buffer);
}

struct Use {
  const FileCall& call;
  const Arguments& arguments;
  long result;
  int error;
  int64_t start, end;
};

void mark_use(const Use& use, recorder::Annotations& annotations, CallSite site) {
  const recorder::SinkMask sinks = sinks_of_file_use(annotations);
  if (sinks == 0) return;
  std::array<char, 1024> buffer;
  const Result kind = use.call.result;
  FileUse marked{.marker = use.call.marker, .start = use.start, .end = use.end};
  if (kind == Result::kBytes || kind == Result::kItems) {
    marked.outcome = {strobo_text_of("bytes"), STROBO_FIELD_BYTES,
                      use.result * (kind == Result::kItems ? use.arguments[1] : 1)};
  }
  const bool failed = kind == Result::kPointer
                          ? use.result == 0
                          : (kind == Result::kStatus ? static_cast<int>(use.result) : use.result) < 0;
  if (failed) marked.outcome = {strobo_text_of("errno"), STROBO_FIELD_INTEGER, use.error};
  mark_file_use(annotations, sinks, path_of(use.call, use.arguments, buffer), marked, site);
}

__attribute__((noinline)) long watch_call(size_t index, const Arguments& arguments, uintptr_t caller) {
  const auto [a, b, c, d, e, f] = arguments;
  const bool is_wanted = is_watching_files() && reaches_system(kCalls[index], arguments);
  const int64_t start = is_wanted ? platform::now() : 0;
  const long result = reinterpret_cast<long (*)(long, ...)>(originals[index])(a, b, c, d, e, f);
  if (!is_wanted) return result;
  const Use use{kCalls[index], arguments, result, errno, start, platform::now()};
  call_from_hook(caller, [&](recorder::Annotations& annotations, CallSite site) { mark_use(use, annotations, site); });
  return result;
}

template <size_t kIndex>
long hook(long a, long b, long c, long d, long e, long f) {
  return watch_call(kIndex, {a, b, c, d, e, f}, STROBO_CALLERS_SP());
}

template <size_t... kIndices>
bool hook_all(std::index_sequence<kIndices...> /*indices*/) {
  const std::array redirections{
      platform::Redirection{kCalls[kIndices].name, reinterpret_cast<void*>(&hook<kIndices>), &originals[kIndices]}...};
  return platform::redirect(redirections).misses_calls;
}

}  // namespace

bool hook_file_calls() { return hook_all(std::make_index_sequence<kCalls.size()>()); }

}  // namespace strobo::library
