// Hooks that make a marker of each use of a file. All their arguments and results are words, so one kind of hook passes
// on any of them.
#include <array>
#include <utility>

#include "library/file_markers.h"
#include "platform/library_thread.h"
#include "platform/redirection.h"
#include "platform/windows/own_threads.h"
#include "platform/windows/wide_text.h"

namespace strobo::library {
namespace {

using Arguments = std::array<uintptr_t, 7>;
using PathBuffer = std::array<wchar_t, 1024>;

// What the first argument is.
enum class Subject : uint8_t { kWidePath, kNarrowPath, kHandle };
enum class Result : uint8_t { kHandle, kAttributes, kSuccess, kTransfer };

struct FileCall {
  std::string_view name;
  const char* marker;
  Subject subject;
  Result result;
};

constexpr auto kCalls = std::to_array<FileCall>({
    {"CreateFileW", "open", Subject::kWidePath, Result::kHandle},
    {"CreateFileA", "open", Subject::kNarrowPath, Result::kHandle},
    {"CreateFile2", "open", Subject::kWidePath, Result::kHandle},
    {"ReadFile", "read", Subject::kHandle, Result::kTransfer},
    {"WriteFile", "write", Subject::kHandle, Result::kTransfer},
    {"FlushFileBuffers", "fsync", Subject::kHandle, Result::kSuccess},
    {"GetFileAttributesW", "stat", Subject::kWidePath, Result::kAttributes},
    {"GetFileAttributesA", "stat", Subject::kNarrowPath, Result::kAttributes},
    {"GetFileAttributesExW", "stat", Subject::kWidePath, Result::kSuccess},
    {"GetFileAttributesExA", "stat", Subject::kNarrowPath, Result::kSuccess},
    {"GetFileInformationByHandle", "stat", Subject::kHandle, Result::kSuccess},
});

// Each is written once, before its hook can be called.
constinit std::array<void*, kCalls.size()> originals{};

// Empty for a pipe, a socket or a device. The call has read the program's path already.
std::wstring_view path_of(Subject subject, uintptr_t argument, PathBuffer& buffer) {
  PathBuffer widened{};
  DWORD size = 0;
  if (subject == Subject::kHandle) {
    auto* const file = reinterpret_cast<HANDLE>(argument);
    if (GetFileType(file) != FILE_TYPE_DISK) return {};
    size = GetFinalPathNameByHandleW(file, buffer.data(), buffer.size(), FILE_NAME_OPENED);
  } else if (argument != 0) {
    const auto* wide = subject == Subject::kWidePath ? reinterpret_cast<const wchar_t*>(argument) : widened.data();
    if (subject == Subject::kNarrowPath) {
      MultiByteToWideChar(CP_ACP, 0, reinterpret_cast<const char*>(argument), -1, widened.data(), widened.size() - 1);
    }
    size = GetFullPathNameW(wide, buffer.size(), buffer.data(), nullptr);
  }
  std::wstring_view path =
      size != 0 && size < buffer.size() ? std::wstring_view(buffer.data(), size) : L"[unknown file]";
  if (path.starts_with(LR"(\\?\)") && path.size() > 5 && path[5] == ':') path.remove_prefix(4);
  return path.starts_with(LR"(\\.\)") ? std::wstring_view() : path;
}

// A transfer that goes on in the background has neither failed nor a size.
FileUse use_of(const FileCall& call, const Arguments& arguments, uintptr_t result, DWORD error) {
  const auto low_half = static_cast<DWORD>(result);
  const bool failed = call.result == Result::kHandle       ? result == reinterpret_cast<uintptr_t>(INVALID_HANDLE_VALUE)
                      : call.result == Result::kAttributes ? low_half == INVALID_FILE_ATTRIBUTES
                                                           : low_half == 0;
  FileUse use{.marker = call.marker};
  if (failed && error != ERROR_IO_PENDING) use.outcome = {strobo_text_of("error"), STROBO_FIELD_INTEGER, error};
  if (!failed && call.result == Result::kTransfer && arguments[3] != 0) {
    use.outcome = {strobo_text_of("bytes"), STROBO_FIELD_BYTES, *reinterpret_cast<const DWORD*>(arguments[3])};
  }
  return use;
}

[[gnu::noinline]] uintptr_t watch_call(size_t index, const Arguments& arguments, uintptr_t caller) {
  const auto [a, b, c, d, e, f, g] = arguments;
  const bool is_wanted = is_watching_files() && !platform::is_library_thread();
  const int64_t start = is_wanted ? platform::now() : 0;
  using Word = uintptr_t;
  const Word result =
      reinterpret_cast<Word (*)(Word, Word, Word, Word, Word, Word, Word)>(originals[index])(a, b, c, d, e, f, g);
  if (!is_wanted) return result;

  FileUse use = use_of(kCalls[index], arguments, result, GetLastError());
  const platform::Uncancelled keeps_last_error;
  use.start = start;
  use.end = platform::now();
  call_from_hook(caller, [&](recorder::Annotations& annotations, CallSite site) {
    const recorder::SinkMask sinks = sinks_of_file_use(annotations);
    PathBuffer wide;
    std::array<char, 1024> path;
    if (sinks != 0)
      mark_file_use(annotations, sinks, platform::narrow(path_of(kCalls[index].subject, arguments[0], wide), path), use,
                    site);
  });
  return result;
}

template <size_t kIndex>
uintptr_t hook(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g) {
  return watch_call(kIndex, {a, b, c, d, e, f, g}, STROBO_CALLERS_SP());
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
