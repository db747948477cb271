// A DLL that profiles from its constructor and its destructor, where no thread can start and Strobo's may be gone.
#include <strobo/strobo.hpp>

#include <cstdio>

#include "platform/windows/system.h"

namespace {

struct Resident {
  Resident() {
    std::printf("%s\n", profiler.start().message());
    // So that it is destroyed only when the process ends.
    HMODULE self = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, L"late_plugin.dll", &self);
  }
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;
  ~Resident() {
    std::printf("%s\n", profiler.stop().message());
    strobo_control_close();
    std::fflush(stdout);
  }

  strobo::Profiler profiler;
} resident;

}  // namespace

extern "C" __declspec(dllexport) void work() {
  std::printf("%d %d\n", resident.profiler.start().code(), strobo_control_listen(nullptr, nullptr));
}
