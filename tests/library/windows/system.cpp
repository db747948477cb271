#include "library/system.h"

#include <stdexcept>

#include "platform/windows/unicode.h"
#include "support/windows/work.h"

namespace strobo::test {
namespace {

using platform::handle_of;
using platform::number_of;

std::string path_of(HMODULE module) {
  std::array<wchar_t, 1024> path{};
  GetModuleFileNameW(module, path.data(), path.size());
  return platform::to_utf8(path.data());
}

}  // namespace

// Each end of a stretch can be off by a step of Windows' CPU clock.
constexpr Duration kCpuClockError = std::chrono::milliseconds(32);
constexpr Duration kWork = std::chrono::milliseconds(80);
constexpr bool kNamesInlinedFunctions = false;
constexpr bool kSamplingCanStarve = true;

Duration thread_cpu_time() {
  FILETIME created{}, ended{}, kernel{}, user{};
  GetThreadTimes(GetCurrentThread(), &created, &ended, &kernel, &user);
  return Duration(platform::to_ns(kernel) + platform::to_ns(user));
}

FRAME Duration spin(Duration cpu_time) { return Duration(work_for(cpu_time.count())); }

void name_own_thread(const char* name) {
  platform::system_function<HRESULT WINAPI(HANDLE, const wchar_t*)>(L"kernel32.dll", "SetThreadDescription")(
      GetCurrentThread(), platform::to_wide(name).c_str());
}

void call_as_handler(const std::function<void()>& work) { work(); }

std::array<Descriptor, 2> make_pipe() {
  HANDLE reader = nullptr, writer = nullptr;
  if (CreatePipe(&reader, &writer, nullptr, 0) == 0) throw std::runtime_error("no pipe");
  return {number_of(reader), number_of(writer)};
}

Descriptor create_file(const std::string& path) {
  return number_of(CreateFileW(platform::to_wide(path).c_str(), GENERIC_WRITE, 0, nullptr, CREATE_NEW, 0, nullptr));
}

bool close_descriptor(Descriptor descriptor) { return CloseHandle(handle_of(descriptor)) != 0; }

// It says that it is there, and begins to wait, in one step.
FRAME void parked_here(HANDLE arrived, HANDLE opened, std::atomic<int>& interruptions) {
  while (SignalObjectAndWait(arrived, opened, INFINITE, TRUE) != WAIT_OBJECT_0) ++interruptions;
}

const char* const Gate::kWaitFrame = "[blocked: SignalAndWaitForSingleO]";

Gate::Gate()
    : ends_{number_of(CreateEventW(nullptr, TRUE, FALSE, nullptr)),
            number_of(CreateEventW(nullptr, TRUE, FALSE, nullptr))} {}
Gate::~Gate() {
  for (const Descriptor event : ends_) close_descriptor(event);
}
void Gate::wait(std::atomic<int>& interruptions) {
  parked_here(handle_of(ends_[0]), handle_of(ends_[1]), interruptions);
}
bool Gate::holds(uint64_t /*thread*/) const { return WaitForSingleObject(handle_of(ends_[0]), 0) == WAIT_OBJECT_0; }
void Gate::open() { SetEvent(handle_of(ends_[1])); }

std::string own_executable() { return path_of(nullptr); }

Place place_of(uint64_t address) {
  void* base = nullptr;
  RtlPcToFileHeader(reinterpret_cast<void*>(address), &base);
  return {reinterpret_cast<uint64_t>(base), path_of(static_cast<HMODULE>(base))};
}

bool is_in_function(uint64_t address, const std::string& name) {
  DWORD64 base = 0;
  const RUNTIME_FUNCTION* function = RtlLookupFunctionEntry(address, &base, nullptr);
  return function != nullptr && base + function->BeginAddress ==
                                    reinterpret_cast<uint64_t>(platform::system_function<void>(nullptr, name.c_str()));
}

const char* generate(std::string_view code) {
  char* page = static_cast<char*>(VirtualAlloc(nullptr, 4096, MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE));
  code.copy(page + 16, code.size());
  return page + 16;
}

}  // namespace strobo::test
