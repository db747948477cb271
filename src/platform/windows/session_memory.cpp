#include "platform/session_memory.h"

#include "platform/clock.h"
#include "platform/windows/session_name.h"

namespace strobo::platform {
namespace {

// Set before the recorder starts. It stays null in the host itself.
HANDLE host_process = nullptr;
std::atomic<int64_t> host_seen_at{0};  // Any thread sets it; a race only asks once more.

}  // namespace

void* attach_session_memory(std::string_view address, size_t size) {
  OwnedHandle host(OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(leading_number(address))));
  const OwnedHandle section(OpenFileMappingW(FILE_MAP_WRITE, FALSE, session_section(address).data()));
  if (!host || !section) return nullptr;
  host_process = host.release();
  return MapViewOfFile(section.get(), FILE_MAP_WRITE, 0, 0, size);
}

void Lifeline::hold() { word_.store(process_id()); }

// Windows marks no word, so each process asks now and then.
bool Lifeline::broken() const {
  if (host_process == nullptr || now() - host_seen_at.load() < 50 * kMillisecond) return false;
  if (WaitForSingleObject(host_process, 0) == WAIT_OBJECT_0) return true;
  host_seen_at.store(now());
  return false;
}

}  // namespace strobo::platform
