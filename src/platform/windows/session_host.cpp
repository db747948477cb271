#include "platform/session_host.h"

#include <random>
#include <system_error>

#include "platform/threads.h"
#include "platform/windows/session_name.h"
#include "platform/windows/user_only.h"

namespace strobo::platform {

struct SessionHost::State {
  std::string address = std::to_string(process_id()) + "-" + std::to_string(std::random_device()());
  OwnedHandle section;
  void* memory = nullptr;
};

SessionHost::SessionHost(size_t size) : state_(std::make_unique<State>()) {
  state_->section = OwnedHandle(CreateFileMappingW(INVALID_HANDLE_VALUE, UserOnly().attributes(), PAGE_READWRITE, 0,
                                                   static_cast<DWORD>(size), session_section(address()).data()));
  // One that was there already is somebody else's.
  if (state_->section && GetLastError() != ERROR_ALREADY_EXISTS) {
    state_->memory = MapViewOfFile(state_->section.get(), FILE_MAP_WRITE, 0, 0, size);
  }
  if (state_->memory == nullptr) {
    throw std::system_error(static_cast<int>(GetLastError()), std::system_category(),
                            "cannot share memory with the command");
  }
}

SessionHost::~SessionHost() = default;

void* SessionHost::memory() const { return state_->memory; }
const std::string& SessionHost::address() const { return state_->address; }

// Every process reaches the memory by its name.
// NOLINTBEGIN(readability-convert-member-functions-to-static): the interface is shared.
void SessionHost::serve() {}
Handle SessionHost::wake_handle() const { return kNoHandle; }
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace strobo::platform
