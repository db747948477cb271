#include "platform/windows/injection.h"

#include <cwchar>

#include "platform/windows/nt.h"

namespace strobo::platform {
namespace {

size_t size_of(const wchar_t* text) { return (std::wcslen(text) + 1) * sizeof(wchar_t); }

}  // namespace

// kernel32.dll is at one address in all 64-bit processes.
bool inject_agent(const PROCESS_INFORMATION& child, const wchar_t* agent, std::span<const WideVariable> variables) {
  if (BOOL is_32_bit = TRUE; IsWow64Process(child.hProcess, &is_32_bit) == 0 || is_32_bit != FALSE) {
    SetLastError(ERROR_BAD_EXE_FORMAT);
    return false;
  }
  size_t size = size_of(agent);
  for (const auto& [name, value] : variables) size += size_of(name) + size_of(value);
  auto* room =
      static_cast<char*>(VirtualAllocEx(child.hProcess, nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE));
  bool works = room != nullptr;
  const auto put = [&](const wchar_t* text) {
    works = works && WriteProcessMemory(child.hProcess, room, text, size_of(text), nullptr) != 0;
    room += works ? size_of(text) : 0;
    return works ? room - size_of(text) : nullptr;
  };
  const auto call = [&](const char* function, void* first, void* second) {
    works = works && NtQueueApcThread(child.hThread, system_function<void>(L"kernel32.dll", function), first, second,
                                      nullptr) >= 0;
  };
  for (const auto& [name, value] : variables) call("SetEnvironmentVariableW", put(name), put(value));
  call("LoadLibraryW", put(agent), nullptr);
  return works;
}

}  // namespace strobo::platform
