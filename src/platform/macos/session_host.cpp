#include "platform/session_host.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdlib>

#include "platform/macos/session_name.h"
#include "platform/posix/descriptor.h"

namespace strobo::platform {

struct SessionHost::State {
  ~State() {
    if (is_made) shm_unlink(session_name(address).data());
  }

  std::string address = std::to_string(getpid()) + "-" + std::to_string(arc4random());
  bool is_made = false;
  void* memory = nullptr;
};

// The descriptor closes on `exec` by itself.
SessionHost::SessionHost(size_t size) : state_(std::make_unique<State>()) {
  const std::string cannot = "cannot make the memory that is shared with the command";
  const Descriptor file(
      or_throw(shm_open(session_name(address()).data(), O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR), cannot));
  state_->is_made = true;
  or_throw(ftruncate(file.get(), static_cast<off_t>(size)), cannot);
  state_->memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  or_throw(state_->memory == MAP_FAILED ? -1 : 0, cannot);
}

SessionHost::~SessionHost() = default;

const std::string& SessionHost::address() const { return state_->address; }
void* SessionHost::memory() const { return state_->memory; }

// NOLINTBEGIN(readability-convert-member-functions-to-static): every process reaches the memory by its name.
Handle SessionHost::wake_handle() const { return kNoHandle; }
void SessionHost::serve() {}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace strobo::platform
