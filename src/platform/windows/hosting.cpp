#include "platform/hosting.h"

#include <algorithm>
#include <array>

#include "platform/cycle_counter.h"
#include "platform/known_runtimes.h"
#include "platform/mutex.h"
#include "platform/windows/loader.h"
#include "platform/windows/registers.h"
#include "platform/windows/wide_text.h"

namespace strobo::platform {

std::string_view platform_name() { return "windows-x86_64"; }

// As the C library splits it. CommandLineToArgvW would bring the shell's DLLs into the program.
std::string_view read_command(std::span<char> buffer) {
  std::string_view rest = narrow(GetCommandLineW(), buffer);
  size_t size = 0;  // The arguments overwrite the line, and are never longer.
  for (bool is_first = true; !rest.empty(); is_first = false) {
    for (bool is_quoted = false; !rest.empty() && (is_quoted || (rest[0] != ' ' && rest[0] != '\t'));) {
      const size_t slashes = is_first ? 0 : std::min(rest.find_first_not_of('\\'), rest.size());
      const bool has_quote = slashes < rest.size() && rest[slashes] == '"';
      const bool is_doubled =
          is_quoted && has_quote && slashes % 2 == 0 && slashes + 1 < rest.size() && rest[slashes + 1] == '"';
      const char letter = rest[0];
      for (size_t count = has_quote ? slashes / 2 : std::max<size_t>(slashes, 1); count != 0; --count)
        buffer[size++] = letter;
      if (has_quote && (slashes % 2 != 0 || is_doubled)) {
        buffer[size++] = '"';
      } else if (has_quote) {
        is_quoted = !is_quoted;
      }
      rest.remove_prefix(has_quote ? slashes + 1 + (is_doubled ? 1 : 0) : std::max<size_t>(slashes, 1));
    }
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
    buffer[size++] = '\0';
  }
  return {buffer.data(), size};
}

// The C library's copy of the environment is not Unicode, and misses what SetEnvironmentVariable has set.
const char* trusted_variable(const char* name) {
  struct Variable {
    std::string_view name;
    std::array<char, kMaxPathSize + 1> value{};  // One that is cut is still too long for a path.
  };
  static constinit Mutex mutex;
  static constinit std::array<Variable, 16> variables{};

  std::array<wchar_t, kMaxPathSize + 1> wide{};
  const DWORD size = GetEnvironmentVariableW(widen<64>(name).data(), wide.data(), wide.size());
  if (size == 0) return nullptr;
  if (size >= wide.size()) wide.fill(L'?');
  const Lock lock(mutex);
  const auto place =
      std::ranges::find_if(variables, [&](const Variable& each) { return each.name.empty() || each.name == name; });
  if (place == variables.end()) return nullptr;
  place->name = name;
  return narrow({wide.data(), std::min<size_t>(size, wide.size())}, place->value).data();
}

// A static copy exports nothing, so it can only defer to one of these.
void* find_exported(const char* name) {
  void* found = system_function<void>(L"strobo-agent.dll", name);
  if (found != nullptr || GetModuleHandleW(L"strobo.dll") == nullptr) return found;
  HMODULE pinned = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, L"strobo.dll", &pinned);
  return system_function<void>(L"strobo.dll", name);
}

// A fiber's stack may be freed while its thread lives.
StackBounds own_stack() {
  ULONG_PTR low = 0, high = 0;
  if (IsThreadAFiber() == 0) GetCurrentThreadStackLimits(&low, &high);
  return {low, high};
}

bool on_fork(void (* /*in_child*/)()) { return true; }

// Generated code registers its tables with Windows, so nothing need be assumed.
void recognise_runtimes(char* const* /*arguments*/, char* const* /*environment*/) {}

bool cycles_are_steady() {
  constexpr int kPowerLeaf = static_cast<int>(0x80000007), kInvariantBit = 1 << 8;
  std::array<int, 4> registers{};
  __cpuid(registers.data(), kPowerLeaf);
  return (registers[3] & kInvariantBit) != 0;
}

extern "C" [[gnu::noinline]] uint64_t strobo_read_own_registers(uint64_t* values) {
  constexpr uint64_t kKeptByCalls = 0x1f0f8;  // rbx, rsi, rdi, rbp, rsp, r12 to r15, and rip.
  CONTEXT context;
  RtlCaptureContext(&context);
  if (!step_to_caller(context)) return 0;
  std::ranges::copy(general_registers(context), values);
  return kKeptByCalls;
}

}  // namespace strobo::platform
